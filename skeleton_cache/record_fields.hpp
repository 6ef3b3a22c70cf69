// Copies fields between core's types and the stored ones. Storing and Loading have the same shape,
// so one list of fields, in records.cpp, serves both directions.
#pragma once

#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "core/format_error.hpp"
#include "core/job/record.hpp"
#include "skeleton_cache/records_generated.h"

namespace skelcast::skeleton_cache {

template <class Enum>
concept Numbered = std::is_enum_v<Enum>;

/// Copies a value into its stored form. Tables go through `match_fields`, which is found by argument.
struct Storing {
  template <class Plain>
  void operator()(const Plain& value, Plain& field) const {
    field = value;
  }
  template <Numbered Enum>
  void operator()(const Enum& value, std::underlying_type_t<Enum>& field) const {
    field = core::raw(value);
  }
  void operator()(const core::Seconds& value, double& field) const { field = value.count(); }
  void operator()(const core::Instant& value, std::int64_t& field) const {
    field = value.time_since_epoch().count();
  }
  void operator()(const std::optional<core::NodeClassId>& value, std::uint32_t& field) const {
    field = core::raw(value.value_or(core::NodeClassId{}));
  }
  void operator()(const std::optional<core::Seconds>& value, flatbuffers::Optional<double>& field) const {
    if (value) field = value->count();
  }
  void operator()(const std::optional<core::Instant>& value,
                  flatbuffers::Optional<std::int64_t>& field) const {
    if (value) field = core::unix_time(*value);
  }
  void operator()(const core::Digest& value, stored::Digest& field) const { field = {value.high, value.low}; }
  void operator()(const core::Digest& value, std::unique_ptr<stored::Digest>& field) const {
    if (value.known()) field = std::make_unique<stored::Digest>(value.high, value.low);
  }
  void operator()(const core::RuntimeDistribution& value, stored::Distribution& field) const {
    field = {value.median.count(), value.sigma_below, value.sigma_above};
  }
  void operator()(const core::TimeParts& value, stored::TimeParts& field) const {
    field = {value.compute.count(), value.communication.count(), value.io.count()};
  }
  template <class Value, class Field>
  void operator()(const Value& value, std::unique_ptr<Field>& field) const {
    field = std::make_unique<Field>();
    if constexpr (std::is_base_of_v<flatbuffers::NativeTable, Field>) {
      match_fields(*this, value, *field);
    } else {
      (*this)(value, *field);
    }
  }
  template <class Value, class Field>
  void operator()(const std::optional<Value>& value, std::unique_ptr<Field>& field) const {
    if (value) (*this)(*value, field);
  }
  template <class Value, class Field>
  requires(!std::is_same_v<Value, Field>) void operator()(const std::vector<Value>& values,
                                                          std::vector<Field>& fields) const {
    for (const Value& value : values) (*this)(value, fields.emplace_back());
  }
};

/// The reverse of Storing.
struct Loading {
  template <class Plain>
  void operator()(Plain& value, Plain& field) const {
    value = std::move(field);
  }
  template <Numbered Enum>
  void operator()(Enum& value, std::underlying_type_t<Enum>& field) const {
    value = Enum{field};
  }
  void operator()(core::Seconds& value, double field) const { value = core::Seconds{field}; }
  void operator()(core::Instant& value, std::int64_t field) const {
    value = core::Instant{std::chrono::seconds{field}};
  }
  void operator()(std::optional<core::NodeClassId>& value, std::uint32_t field) const {
    if (field != 0) value = core::NodeClassId{field};
  }
  void operator()(std::optional<core::Seconds>& value, flatbuffers::Optional<double>& field) const {
    if (field) value = core::Seconds{*field};
  }
  void operator()(std::optional<core::Instant>& value, flatbuffers::Optional<std::int64_t>& field) const {
    if (field) (*this)(value.emplace(), *field);
  }
  void operator()(core::Digest& value, stored::Digest& field) const { value = {field.high(), field.low()}; }
  void operator()(core::Digest& value, std::unique_ptr<stored::Digest>& field) const {
    if (field) (*this)(value, *field);
  }
  void operator()(core::RuntimeDistribution& value, stored::Distribution& field) const {
    value = {core::Seconds{field.median()}, field.sigma_below(), field.sigma_above()};
  }
  void operator()(core::TimeParts& value, stored::TimeParts& field) const {
    value = {core::Seconds{field.compute()}, core::Seconds{field.communication()}, core::Seconds{field.io()}};
  }
  template <class Value, class Field>
  void operator()(Value& value, std::unique_ptr<Field>& field) const {
    if (!field) throw core::FormatError("the cache record lacks a field that it must have");
    if constexpr (std::is_base_of_v<flatbuffers::NativeTable, Field>) {
      match_fields(*this, value, *field);
    } else {
      (*this)(value, *field);
    }
  }
  template <class Value, class Field>
  void operator()(std::optional<Value>& value, std::unique_ptr<Field>& field) const {
    if (field) (*this)(value.emplace(), field);
  }
  template <class Value, class Field>
  requires(!std::is_same_v<Value, Field>) void operator()(std::vector<Value>& values,
                                                          std::vector<Field>& fields) const {
    for (Field& field : fields) (*this)(values.emplace_back(), field);
  }
};

}  // namespace skelcast::skeleton_cache
