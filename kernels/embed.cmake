# Writes OUTPUT, which defines kernel_files() with the text of FILES, a list with commas.

string(REPLACE "," ";" files "${FILES}")
set(entries "")
foreach(name IN LISTS files)
  file(READ "${name}" text)
  string(APPEND entries "{\"${name}\", R\"kernel(${text})kernel\"},\n")
endforeach()

file(WRITE "${OUTPUT}" "#include \"plan/kernel_files.h\"

const std::map<std::string_view, std::string_view>& convrun::kernel_files() {
static const std::map<std::string_view, std::string_view> files{
${entries}};
return files;
}
")
