#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace convrun {

// The fields of one Protocol Buffers message, by number. It points into the bytes that it was made
// from. Absent fields are zero or empty.
class ProtoMessage {
 public:
  explicit ProtoMessage(std::string_view bytes);

  [[nodiscard]] bool has(uint32_t number) const;
  [[nodiscard]] int64_t integer(uint32_t number) const;
  [[nodiscard]] std::string_view bytes(uint32_t number) const;
  [[nodiscard]] std::string text(uint32_t number) const { return std::string(bytes(number)); }
  [[nodiscard]] ProtoMessage message(uint32_t number) const { return ProtoMessage(bytes(number)); }

  // Repeated fields. Numbers may be packed or not.
  [[nodiscard]] std::vector<int64_t> integers(uint32_t number) const;
  [[nodiscard]] std::vector<std::string> texts(uint32_t number) const;
  [[nodiscard]] std::vector<ProtoMessage> messages(uint32_t number) const;
  // The bytes of all its floats or doubles.
  [[nodiscard]] std::string fixed_bytes(uint32_t number) const;

 private:
  struct Entry {
    uint32_t number = 0;
    bool is_varint = false;
    int64_t integer = 0;
    std::string_view bytes;
  };

  std::vector<Entry> entries_;
};

}  // namespace convrun
