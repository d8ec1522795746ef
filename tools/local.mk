include tools/cli/local.mk
