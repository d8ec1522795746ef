import ij.IJ;
import ij.ImagePlus;
import ij.plugin.filter.BackgroundSubtracter;

/** Runs ImageJ's Subtract Background. Each argument has these lines: the input, the output, the
 * radius, and true or false for each of create background, light background and smoothing. */
public class Background {
    public static void main(String[] calls) {
        for (String call : calls) {
            String[] words = call.split("\n");
            ImagePlus image = IJ.openImage(words[0]);
            new BackgroundSubtracter().rollingBallBackground(image.getProcessor(),
                    Double.parseDouble(words[2]), Boolean.parseBoolean(words[3]),
                    Boolean.parseBoolean(words[4]), false, Boolean.parseBoolean(words[5]), true);
            IJ.saveAsTiff(image, words[1]);
        }
    }
}
