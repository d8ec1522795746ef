import ij.ImagePlus;
import ij.io.Opener;
import ij.io.TiffDecoder;
import ij.measure.Calibration;
import ij.process.ColorProcessor;
import ij.process.ImageProcessor;
import ij.process.LUT;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.TreeMap;
import loci.common.DataTools;
import loci.common.DebugTools;
import loci.common.services.ServiceFactory;
import loci.formats.ChannelSeparator;
import loci.formats.FormatTools;
import loci.formats.IFormatReader;
import loci.formats.ImageReader;
import loci.formats.meta.IMetadata;
import loci.formats.services.OMEXMLService;

/**
 * Opens files with ImageJ or Bio-Formats, for fiji.py.
 *
 * <p>The arguments are "imagej" or "bioformats", a folder, and the files. For file N, the folder
 * gets N.txt, with a line of key=value for each fact, and N.raw, with the samples as doubles.
 */
public class Readers {
    final TreeMap<String, Object> facts = new TreeMap<>();
    DataOutputStream samples;

    void writePlane(ImageProcessor plane) throws IOException {
        if (plane instanceof ColorProcessor) {
            for (int channel = 1; channel <= 3; channel++)
                for (byte sample : ((ColorProcessor) plane).getChannel(channel))
                    samples.writeDouble(sample & 0xff);
            return;
        }
        for (int y = 0; y < plane.getHeight(); y++)
            for (int x = 0; x < plane.getWidth(); x++)
                samples.writeDouble(plane.getPixelValue(x, y));
    }

    void openWithImageJ(File file) throws IOException {
        // Where this throws, File > Open hands the file to Bio-Formats.
        new TiffDecoder(file.getParent() + "/", file.getName()).getTiffInfo();
        ImagePlus image = new Opener().openImage(file.getPath());
        Calibration calibration = image.getCalibration();
        int channels = image.getNChannels() * (image.getBitDepth() == 24 ? 3 : 1);
        facts.put("shape", image.getNFrames() + " " + image.getNSlices() + " " + channels + " "
                + image.getHeight() + " " + image.getWidth());
        facts.put("voxel", calibration.pixelWidth + " " + calibration.pixelHeight + " "
                + calibration.pixelDepth);
        facts.put("unit", calibration.getUnit());
        facts.put("interval", calibration.frameInterval + " " + calibration.getTimeUnit());
        facts.put("value_unit", calibration.getValueUnit());
        facts.put("inverted", image.isInvertedLut());
        StringBuilder tops = new StringBuilder();
        for (LUT lut : image.getLuts())
            tops.append(String.format("%06x ", lut.getRGB(255) & 0xffffff));
        facts.put("lut_tops", tops.toString().trim());
        for (int page = 1; page <= image.getStackSize(); page++) {
            ImageProcessor plane = image.getStack().getProcessor(page);
            plane.setCalibrationTable(calibration.getCTable());
            writePlane(plane);
        }
    }

    void writePlane(IFormatReader reader, int index) throws Exception {
        int type = reader.getPixelType(), size = FormatTools.getBytesPerPixel(type);
        byte[] bytes = reader.openBytes(index);
        for (int at = 0; at < bytes.length; at += size) {
            long bits = DataTools.bytesToLong(bytes, at, size, reader.isLittleEndian());
            if (FormatTools.isFloatingPoint(type))
                samples.writeDouble(
                        size == 8 ? Double.longBitsToDouble(bits) : Float.intBitsToFloat((int) bits));
            else if (FormatTools.isSigned(type))
                samples.writeDouble(bits << (64 - 8 * size) >> (64 - 8 * size));
            else
                samples.writeDouble(bits);
        }
    }

    void openWithBioFormats(File file) throws Exception {
        DebugTools.setRootLevel("OFF");
        OMEXMLService service = new ServiceFactory().getInstance(OMEXMLService.class);
        IMetadata metadata = service.createOMEXMLMetadata();
        try (IFormatReader reader = new ChannelSeparator(new ImageReader())) {
            reader.setFlattenedResolutions(false);
            reader.setMetadataStore(metadata);
            reader.setId(file.getPath());
            facts.put("format", reader.getFormat());
            facts.put("series", reader.getSeriesCount());
            facts.put("levels", reader.getResolutionCount());
            facts.put("xml", service.getOMEXML(metadata).replace('\n', ' '));
            facts.put("shape", reader.getSizeT() + " " + reader.getSizeZ() + " " + reader.getSizeC()
                    + " " + reader.getSizeY() + " " + reader.getSizeX());
            if (reader.getFormat().equals("OME-TIFF"))
                facts.put("valid", service.validateOMEXML(
                        new loci.formats.tiff.TiffParser(file.getPath()).getComment()));
            for (int t = 0; t < reader.getSizeT(); t++)
                for (int z = 0; z < reader.getSizeZ(); z++)
                    for (int c = 0; c < reader.getSizeC(); c++)
                        writePlane(reader, reader.getIndex(z, c, t));
        }
    }

    void report(String reader, File file, String stem) throws IOException {
        try (var raw = new BufferedOutputStream(new FileOutputStream(stem + ".raw"))) {
            samples = new DataOutputStream(raw);
            if (reader.equals("imagej"))
                openWithImageJ(file);
            else
                openWithBioFormats(file);
        } catch (Exception failure) {
            facts.put("error", failure.toString().replace('\n', ' '));
        }
        try (var text = new PrintWriter(stem + ".txt", "UTF-8")) {
            facts.forEach((key, value) -> text.println(key + "=" + value));
        }
    }

    public static void main(String[] words) throws IOException {
        for (int i = 2; i < words.length; i++)
            new Readers().report(words[0], new File(words[i]), words[1] + "/" + (i - 2));
        System.exit(0);
    }
}
