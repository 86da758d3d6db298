#pragma once

#include <exception>
#include <string>

namespace convrun {

// Whose fault an error is, which decides the exit status.
enum class Fault { input, device };

// The one error type. Whoever finds a problem states it with its remedy; callers further up add
// the key, value and file as they know them.
class Error : public std::exception {
 public:
  explicit Error(std::string problem, std::string remedy = {}, Fault fault = Fault::input);

  // Names the config key or flag. One that is already named is kept.
  [[nodiscard]] Error at(const std::string& key, const std::string& value = {}) const;
  // Puts a file, or a layer in it, in front of the message.
  [[nodiscard]] Error in(const std::string& place) const;
  // For a caller that knows a better one.
  [[nodiscard]] Error with_remedy(std::string remedy) const;

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] Fault fault() const { return fault_; }
  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }

 private:
  void compose();

  std::string places_, key_, value_, problem_, remedy_, message_;
  Fault fault_;
};

// The exception being handled, whatever its type, as an Error.
Error current_error();

}  // namespace convrun
