#include <stb_image_write.h>
#include <zlib.h>

#include <algorithm>

#include "compare/comparison.h"
#include "io/image_file.h"
#include "io/picture.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

using namespace std::string_literals;

const Path kFiles = "test/io/data";

std::string big_endian(size_t value) {
  return {static_cast<char>(value >> 24U), static_cast<char>(value >> 16U),
          static_cast<char>(value >> 8U), static_cast<char>(value)};
}

std::string chunk(const std::string& type, const std::string& data) {
  const std::string summed = type + data;
  return big_endian(data.size()) + summed +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(summed.data()), summed.size()));
}

enum class Colours : char { grey = 0, rgb = 2, palette = 3, grey_alpha = 4, rgba = 6 };

std::string png(size_t width, const std::vector<std::string>& rows, Colours colours, char depth = 8,
                const std::string& chunks = "") {
  const std::string lines = '\0' + join(rows, "\0"s);
  const auto length = static_cast<char>(lines.size());
  const std::string stored_block =
      "\x78\1\1"s + length + '\0' + static_cast<char>(~length) + '\xFF';
  const std::string header =
      big_endian(width) + big_endian(rows.size()) + depth + static_cast<char>(colours) + "\0\0\0"s;
  return "\x89PNG\r\n\x1A\n" + chunk("IHDR", header) + chunks +
         chunk("IDAT", stored_block + lines + big_endian(0)) + chunk("IEND", "");
}

std::string exif(int orientation) {
  return "MM\0\x2A\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0"s + static_cast<char>(orientation) +
         std::string(6, '\0');
}

void append_to_string(void* text, void* data, int size) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(data), size);
}

// Two pixels, side by side.
const std::string kRgb = png(2, {"\x0A\x14\x1E\xC8\x64\x32"}, Colours::rgb);

LoadedLayer load_image(
    const std::string& file, const std::string& input_keys,
    const std::string& layer = R"("op": "activation", "activation": "identity")") {
  const Scratch scratch;
  scratch.write("image.png", file);
  return load_layer(formatted(R"({}, "input": {{"file": "image.png"{}{}}})", layer,
                              input_keys.empty() ? "" : ", ", input_keys),
                    scratch / "");
}

Numbers pixels(const std::string& file, const std::string& input_keys = "") {
  return numbers_of(load_image(file, input_keys).inputs()[0]);
}

std::string refusal(const std::string& file, const std::string& input_keys = "") {
  return error_of([&] { load_image(file, input_keys); });
}

// The picture of a layer that passes its input on.
Tensor picture_of(const std::string& keys, std::vector<std::string>& notes) {
  const LoadedLayer loaded = load_layer(R"("op": "activation", "activation": "identity", )" + keys);
  return draw_picture(loaded.inputs()[0], loaded.layer, loaded.picture, notes);
}

}  // namespace

TEST_CASE("PNG files keep their channels, and palettes become RGB", "[io]") {
  CHECK(pixels(kRgb) == Numbers{10, 20, 30, 200, 100, 50});
  CHECK(pixels(png(2, {"\1\2"}, Colours::grey)) == Numbers{1, 2});
  CHECK(pixels(png(2, {"\x80"}, Colours::grey, 1)) == Numbers{255, 0});
  CHECK(pixels(png(1, {"\1\2"}, Colours::grey_alpha)) == Numbers{1, 2});
  CHECK(pixels(png(1, {"\1\2\3\4"}, Colours::rgba)) == Numbers{1, 2, 3, 4});
  const std::string palette = chunk("PLTE", "\1\2\3\4\5\6");
  for (const std::string& chunks : {palette, palette + chunk("tRNS", "\0"s)}) {
    CHECK(pixels(png(2, {"\1\0"s}, Colours::palette, 8, chunks)) == Numbers{4, 5, 6, 1, 2, 3});
  }
  CHECK(pixels(png(2, {"\1\2"}, Colours::grey, 8, chunk("tRNS", "\0\1"s))) == Numbers{1, 2});
}

TEST_CASE("PGM, PPM and BMP files load, whatever their names say", "[io]") {
  CHECK(pixels("P5 # a comment\n2 1\n255\n\n\x20") == Numbers{10, 32});
  CHECK(pixels("P6 1 1 255 \1\2\3") == Numbers{1, 2, 3});
  CHECK(pixels("P2\r\n2 1\r\n15\r\n3 15") == Numbers{3, 15});
  CHECK(pixels("P3 1 1 255 7 8 9\n") == Numbers{7, 8, 9});
  std::string bmp;
  stbi_write_bmp_to_func(append_to_string, &bmp, 1, 2, 3, "\1\2\3\4\5\6");
  CHECK(pixels(bmp) == Numbers{1, 2, 3, 4, 5, 6});
  CHECK(refusal(bmp.substr(0, bmp.size() - 3)) == Containing{"cut short"});
}

TEST_CASE("a damaged or foreign image is refused", "[io]") {
  CHECK(refusal("P5 16000 16000 255 abc") == Containing{"cut short"});
  CHECK(refusal("P2 2 1 15 3 16") == Containing{"a number from 0 to 15"});
  CHECK(refusal(kRgb.substr(0, 45)) == Containing{"is not a readable image"});
  CHECK(refusal("GIF89a") == Containing{"(it is GIF). Save it again as PNG"});
  CHECK(refusal("RIFF1234WEBPVP8 ") == Containing{"it is WebP"});
  CHECK(refusal(join(split(kRgb, '\xC8'), "\xC9")) == Containing{"a checksum shows damage"});
  CHECK(refusal("<html>") == Containing{"unknown format"});
}

TEST_CASE("files from another encoder load as it decodes them", "[io]") {
  const Path file =
      kFiles / GENERATE("progressive.jpg", "cmyk.jpg", "grey.jpg", "palette.png", "palette.bmp");
  CAPTURE(file);
  const Tensor actual = read_image_file(file);
  const Tensor expected =
      read_image_file(file.string() + (actual.shape()[2] == 1 ? ".pgm" : ".ppm"));
  // JPEG leaves its inverse transform and its upsampling to the decoder.
  CHECK(compare(actual, expected, {file.extension() == ".jpg" ? 3.0 : 0.0, 0}).passed());
}

TEST_CASE("an image that is cut anywhere is refused", "[io]") {
  const Path file = kFiles / GENERATE("progressive.jpg", "grey.jpg", "palette.png", "palette.bmp");
  const std::string whole(as_text(read_file(file, 1 << 20)));
  const Scratch scratch;
  for (size_t length = 0; length < whole.size(); ++length) {
    CAPTURE(file, length);
    scratch.write("cut.png", whole.substr(0, length));
    CHECK(error_of([&] { read_image_file(scratch / "cut.png"); }) ==
          Containing{"is not a readable image"});
  }
}

TEST_CASE("a JPEG table with too many codes is refused, also between scans", "[io]") {
  const std::string whole(as_text(read_file(kFiles / "progressive.jpg", 1 << 20)));
  for (const size_t table : {whole.find("\xFF\xC4"), whole.rfind("\xFF\xC4")}) {
    std::string file = whole;
    file.replace(table + 5, 2, "\xF0\xF0");
    CHECK(refusal(file) == Containing{"a damaged Huffman table"});
  }
}

TEST_CASE("metadata does not make up for a JPEG file's missing pixels", "[io]") {
  std::string file(as_text(read_file(kFiles / "grey.jpg", 1 << 20)));
  file.replace(file.find("\xFF\xC0") + 5, 4, "\x08\0\x08\0"s);
  file.insert(2, "\xFF\xE2\x80\2"s + std::string(0x8000, 'p'));
  CHECK(refusal(file) == Containing{"it is cut short"});
}

TEST_CASE("a header is held against the limit, and against its file", "[io]") {
  const auto with_size = [](const std::string& name, size_t side) {
    std::string file(as_text(read_file(kFiles / name, 1 << 20)));
    std::string field = big_endian(side);
    if (name.ends_with("png")) return file.replace(16, 8, field + field);
    if (name.ends_with("jpg")) {
      return file.replace(file.find("\xFF\xC0") + 5, 4, field.substr(2) + field.substr(2));
    }
    std::ranges::reverse(field);
    return file.replace(18, 8, field + field);
  };
  const std::string name = GENERATE("grey.jpg", "palette.png", "palette.bmp");
  CAPTURE(name);
  CHECK(refusal(with_size(name, 16'384)) == Containing{"it is cut short"});
  CHECK(refusal(with_size(name, 16'385)) ==
        Containing{"16385x16385 pixels are more than the limit"});
  CHECK(refusal(kRgb, R"("resize": [20000, 20000])") == Containing{"the limit of 2^28"});
}

TEST_CASE("a 16-bit image keeps its values, or is refused", "[io]") {
  const std::string file = GENERATE(png(2, {"\1\2\xFF\xFF"}, Colours::grey, 16),
                                    "P5 2 1 65535\n\1\2\xFF\xFF"s, "P2 2 1 65535 258 65535"s);
  CHECK(pixels(file, R"("dtype": "float32")") == Numbers{258, 65535});
  CHECK(pixels(file, R"("std": 257, "scale": 1)") == Numbers{1, 255});
  CHECK(refusal(file) == Containing{"a 16-bit image does not fit uint8"});
  CHECK(refusal(file, R"("dtype": "float16")") == Containing{"65535 is beyond float16"});
}

TEST_CASE("all eight EXIF orientations are turned upright", "[io]") {
  const std::vector<Numbers> upright{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                     {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                     {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  const int orientation = GENERATE(range(1, 9));
  const std::string file =
      png(3, {"\1\2\3", "\4\5\6"}, Colours::grey, 8, chunk("eXIf", exif(orientation)));
  const Tensor image = load_image(file, "").inputs()[0];
  CHECK(numbers_of(image) == upright[orientation - 1]);
  CHECK(image.shape() == (orientation < 5 ? Shape{1, 2, 3, 1} : Shape{1, 3, 2, 1}));
}

TEST_CASE("a JPEG file from a camera on its side is turned upright", "[io]") {
  std::string row(16, '\0');
  row.replace(8, 8, 8, '\xFF');
  std::string jpeg;
  stbi_write_jpg_to_func(append_to_string, &jpeg, 16, 1, 1, row.data(), 100);
  const std::string segment = "Exif\0\0"s + exif(8);
  jpeg.insert(2, "\xFF\xE1" + big_endian(segment.size() + 2).substr(2) + segment);
  // Editors put a comment, XMP or a colour profile first.
  jpeg.insert(2, GENERATE(""s, "\xFF\xFE\0\4hi"s, "\xFF\xE1\0\6http"s,
                          "\xFF\xE2\x10\2"s + std::string(4096, 'p')));
  const Tensor image = load_image(jpeg, R"("channels": 1)").inputs()[0];
  CHECK(image.shape() == Shape{1, 16, 1, 1});
  CHECK(image.at(0) == 255);
  CHECK(image.at(15) == 0);
}

TEST_CASE("the weights choose an image's channels and type", "[io]") {
  const auto input_for = [](const std::string& file, const std::string& layer) {
    return load_image(file, "", R"("op": "conv2d", )" + layer).inputs()[0];
  };
  const std::string three = R"("weights": {"shape": [1, 1, 1, 3], "dtype": "float16"})";
  CHECK(input_for(kRgb, three).dtype() == DType::float16);
  CHECK(numbers_of(input_for("P5 1 1 255 \7", three)) == Numbers{7, 7, 7});
  CHECK(numbers_of(input_for(png(1, {"\1\2\3\4"}, Colours::rgba), three)) == Numbers{1, 2, 3});
  CHECK(error_of([&] { input_for(kRgb, R"("weights": {"shape": [8, 3, 5, 5]}, "pads": 2)"); }) ==
        Containing{R"(It would fit with weights.layout "oihw".)"});
  // 0.299 R + 0.587 G + 0.114 B
  CHECK(numbers_of(input_for(kRgb, R"("weights": {"shape": [1, 1, 1, 1]})")) == Numbers{18, 124});
  const Tensor planes = input_for(kRgb, R"("layout": "nchw", "weights": {"shape": [1, 3, 1, 1]})");
  CHECK(planes.shape() == Shape{1, 3, 1, 2});
  CHECK(numbers_of(planes) == Numbers{10, 200, 20, 100, 30, 50});
}

TEST_CASE("depthwise weights take as many of an image's channels as they can", "[io]") {
  const auto pixels_for = [](int outputs) {
    const std::string layer =
        formatted(R"("op": "depthwise_conv2d", "weights": {{"shape": [1, 1, 1, {}]}})", outputs);
    return numbers_of(load_image(png(1, {"\7\7\7\4"}, Colours::rgba), "", layer).inputs()[0]);
  };
  CHECK(pixels_for(8) == Numbers{7, 7, 7, 4});
  CHECK(pixels_for(6) == Numbers{7, 7, 7});
  CHECK(pixels_for(5) == Numbers{7});
}

TEST_CASE("pixels are swapped, normalized and quantized in that order", "[io]") {
  CHECK(pixels(kRgb, R"("dtype": "int8")") == Numbers{-118, -108, -98, 72, -28, -78});
  CHECK(pixels(kRgb, R"("dtype": "float32", "bgr": true, "mean": [30, 20, 0], "std": 10)") ==
        Numbers{0, 0, 1, 2, 8, 20});
  CHECK(pixels(kRgb, R"("dtype": "int8", "mean": 100, "std": 10, "scale": 0.5, "zero_point": 1)") ==
        Numbers{-17, -15, -13, 21, 1, -9});
  CHECK(refusal(kRgb, R"("mean": 100)") == Containing{"input.scale: missing"});
  CHECK(refusal(kRgb, R"("dtype": "float32", "mean": [1, 2])") == Containing{"2 values for 3"});
  CHECK(join(load_image(kRgb, R"("dtype": "float32", "mean": 0.45, "std": 0.22)").notes) ==
        Containing{"torchvision's 0-to-1 units"});
  CHECK(load_image(kRgb, R"("dtype": "float32", "mean": 115, "std": 57)").notes.empty());
}

TEST_CASE("resizing is bilinear, with half-pixel centres", "[io]") {
  CHECK(pixels("P2 2 1 255 0 100", R"("resize": [1, 4])") == Numbers{0, 25, 75, 100});
  CHECK(pixels("P2 1 4 255 0 1 10 30", R"("resize": [2, 1], "dtype": "float32")") ==
        Numbers{0.5, 20});
}

TEST_CASE("a picture undoes the loading rule, or stretches the range", "[io]") {
  std::vector<std::string> notes;
  const auto drawn = [&](const std::string& keys) { return numbers_of(picture_of(keys, notes)); };
  const std::string floats = R"("input": {"values": [[[[-1, 0, 3]]]]})";
  CHECK(drawn(floats + R"(, "output": {"mean": [100, 90, 80], "std": 100})") ==
        Numbers{0, 90, 255});
  CHECK(drawn(floats + R"(, "output": {"normalize": true})") == Numbers{0, 64, 255});
  const std::string bytes =
      R"("input": {"values": [[[[-128, 0, 9]]]], "dtype": "int8", "scale": 0.5, "zero_point": 1})";
  CHECK(drawn(bytes) == Numbers{0, 128, 137});
  CHECK(drawn(bytes + R"(, "output": {"mean": 100, "std": 2})") == Numbers{0, 99, 108});
  CHECK(notes.empty());
  CHECK(drawn(floats) == Numbers{0, 0, 3});
  CHECK(join(notes) == Containing{"nearly black"});
}

TEST_CASE("other channel counts give a grid of maps, each stretched", "[io]") {
  std::vector<std::string> notes;
  const Tensor grid =
      picture_of(R"("layout": "nchw", "input": {"values": [[[[1, 2]], [[900, -5]]]]})", notes);
  CHECK(grid.shape() == Shape{1, 5, 1});
  CHECK(numbers_of(grid) == Numbers{0, 255, 0, 255, 0});
}

}  // namespace convrun::test
