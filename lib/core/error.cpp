#include "core/error.h"

#include <new>
#include <utility>

namespace convrun {

Error::Error(std::string problem, std::string remedy, Fault fault)
    : problem_(std::move(problem)), remedy_(std::move(remedy)), fault_(fault) {
  compose();
}

Error Error::at(const std::string& key, const std::string& value) const {
  Error error = *this;
  if (key_.empty()) {
    // A path that is also the value is said once.
    const bool repeats_value = value == '"' + places_.substr(0, places_.size() - 2) + '"';
    if (!repeats_value) error.problem_ = places_ + problem_;
    error.places_.clear();
    error.key_ = key;
  }
  if (error.key_ == key && value_.empty()) error.value_ = value;
  error.compose();
  return error;
}

Error Error::in(const std::string& place) const {
  Error error = *this;
  error.places_ = place + ": " + places_;
  error.compose();
  return error;
}

Error Error::with_remedy(std::string remedy) const {
  Error error = *this;
  error.remedy_ = std::move(remedy);
  error.compose();
  return error;
}

void Error::compose() {
  message_ = places_;
  if (!key_.empty()) message_ += key_ + (value_.empty() ? "" : " = " + value_) + ": ";
  message_ += problem_ + ".";
  if (!remedy_.empty()) message_ += " " + remedy_;
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error("out of host memory", "Use smaller tensors, or free some memory.", Fault::device);
  } catch (const std::exception& error) {
    return Error(error.what());
  }
}

}  // namespace convrun
