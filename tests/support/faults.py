"""Making calls fail, with the libraries of faults/."""


def fault(library, call, number=0, **more):
    """The environment in which `library` fails that call. Its source lists the other settings."""
    settings = {"call": call, "number": number, "log": "faults.log", **more}
    return {"LD_PRELOAD": library, **{f"FAULT_{key.upper()}": settings[key] for key in settings}}
