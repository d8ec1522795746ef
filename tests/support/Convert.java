import loci.common.DebugTools;
import loci.formats.ImageWriter;
import loci.formats.tools.ImageConverter;

/** Runs bfconvert for fiji.py. Each argument is the words of one call, a line for each word. */
public class Convert {
    public static void main(String[] calls) throws Exception {
        DebugTools.enableLogging("OFF");
        // Its own main would end the program after the first call.
        var constructor = ImageConverter.class.getDeclaredConstructor();
        constructor.setAccessible(true);
        for (String call : calls)
            if (!constructor.newInstance().testConvert(new ImageWriter(), call.split("\n")))
                System.exit(1);
    }
}
