#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "sim/config/document.hpp"
#include "sim/config/quantity_text.hpp"
#include "sim/units.hpp"

namespace warpline::config {

/// A key bound to the field that it sets.
struct Binding {
  std::string name;
  std::variant<Time*, Cycles*, Bytes*, Frequency*, Bandwidth*, Power*, unsigned*, double*, bool*, std::string*,
               std::vector<unsigned>*, std::vector<std::string>*>
      field;
  std::string meaning;
  std::optional<double> min;  ///< In the field's own unit.
  std::optional<double> max;
  std::vector<std::string> choices;
  bool optional = false;
};

/// Narrows what a key that was just added accepts. Without a range, a size, frequency, bandwidth or count must be
/// positive, and a time, cycle count or number must not be negative.
template <class T>
class Key {
 public:
  explicit Key(Binding& binding) : binding_(&binding) {}

  /// Both ends are allowed. For a list, this bounds each element.
  Key range(double min, double max) requires(!std::is_same_v<T, std::string> && !std::is_same_v<T, bool>) {
    binding_->min = min;
    binding_->max = max;
    return *this;
  }

  template <class Tag>
  Key range(Quantity<Tag> min, Quantity<Tag> max) requires std::is_same_v<T, Quantity<Tag>> {
    return range(static_cast<double>(min.count()), static_cast<double>(max.count()));
  }

  Key one_of(std::vector<std::string> choices) requires std::is_same_v<T, std::string> {
    binding_->choices = std::move(choices);
    return *this;
  }

  /// The field keeps its value when nothing sets the key.
  Key optional() {
    binding_->optional = true;
    return *this;
  }

 private:
  Binding* binding_;
};

/// A key and its current value, for listings and references.
struct Entry {
  std::string name;
  std::string meaning;
  std::string type;     ///< Such as "size" or "list of counts".
  std::string allowed;  ///< Such as "1 to 64" or "a, b or c"; empty when the type says it all.
  bool optional = false;
  std::string text;  ///< The value as a file would have it, such as "50 MiB".
  std::variant<std::int64_t, double, bool, std::string, std::vector<unsigned>, std::vector<std::string>> value;
  std::string unit;  ///< Of `value`: "ns", "cycles", "B", "Hz", "B/s" or nothing.
};

/// The keys of one kind of file. Each is declared once, for reading, checking, listing and documenting alike.
class Schema {
 public:
  /// `field` must outlive the schema.
  template <class T>
  Key<T> add(std::string name, T& field, std::string meaning) {
    return Key<T>(bind({std::move(name), &field, std::move(meaning)}));
  }

  /// Sets the fields. Throws InputError for the first key that is unknown, wrong or missing.
  void apply(const Document& document) const;
  /// Sets one field. The InputError names the key, but not where it was written.
  void apply(const Setting& setting) const;

  /// In the order of declaration.
  std::vector<Entry> entries() const;

 private:
  Binding& bind(Binding binding);
  const Binding* find(std::string_view name) const;
  void refuse_unless_empty_section(const Document& document, const Setting& setting) const;

  std::deque<Binding> bindings_;
};

}  // namespace warpline::config
