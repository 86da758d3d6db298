#include "models/onnx/proto_message.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "models/operand.h"

namespace convrun {

ProtoMessage::ProtoMessage(std::string_view bytes) {
  using protozero::pbf_wire_type;
  try {
    for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
      Entry entry{reader.tag(), reader.wire_type() == pbf_wire_type::varint, 0, {}};
      if (entry.is_varint) {
        entry.integer = reader.get_int64();
      } else if (reader.wire_type() == pbf_wire_type::length_delimited) {
        const protozero::data_view view = reader.get_view();
        entry.bytes = {view.data(), view.size()};
      } else {
        const std::string_view rest = bytes.substr(bytes.size() - reader.length());
        reader.skip();
        entry.bytes = rest.substr(0, rest.size() - reader.length());
      }
      entries_.push_back(entry);
    }
  } catch (const protozero::end_of_buffer_exception&) {
    throw damaged("a field runs past the end of its data");
  } catch (const protozero::exception&) {
    throw damaged("it is not in ONNX's encoding");
  }
}

bool ProtoMessage::has(uint32_t number) const {
  return std::ranges::find(entries_, number, &Entry::number) != entries_.end();
}

int64_t ProtoMessage::integer(uint32_t number) const {
  const std::vector<int64_t> all = integers(number);
  return all.empty() ? 0 : all.back();
}

std::string_view ProtoMessage::bytes(uint32_t number) const {
  std::string_view last;
  for (const Entry& entry : entries_) {
    if (entry.number == number) last = entry.bytes;
  }
  return last;
}

std::vector<int64_t> ProtoMessage::integers(uint32_t number) const {
  std::vector<int64_t> values;
  for (const Entry& entry : entries_) {
    if (entry.number != number) continue;
    if (entry.is_varint) values.push_back(entry.integer);
    const char* end = entry.bytes.data() + entry.bytes.size();
    try {
      for (const char* next = entry.bytes.data(); next != end;) {
        values.push_back(static_cast<int64_t>(protozero::decode_varint(&next, end)));
      }
    } catch (const protozero::exception&) {
      throw damaged("a list of integers does not decode");
    }
  }
  return values;
}

std::vector<std::string> ProtoMessage::texts(uint32_t number) const {
  std::vector<std::string> values;
  for (const Entry& entry : entries_) {
    if (entry.number == number) values.emplace_back(entry.bytes);
  }
  return values;
}

std::vector<ProtoMessage> ProtoMessage::messages(uint32_t number) const {
  std::vector<ProtoMessage> values;
  for (const Entry& entry : entries_) {
    if (entry.number == number) values.emplace_back(entry.bytes);
  }
  return values;
}

std::string ProtoMessage::fixed_bytes(uint32_t number) const {
  std::string all;
  for (const Entry& entry : entries_) {
    if (entry.number == number) all += entry.bytes;
  }
  return all;
}

}  // namespace convrun
