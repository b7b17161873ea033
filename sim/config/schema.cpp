#include "sim/config/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "sim/config/list_text.hpp"
#include "sim/text.hpp"

namespace warpline::config {
namespace {

using CountList = std::vector<unsigned>;
using TextList = std::vector<std::string>;

template <class T>
double magnitude(T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    return static_cast<double>(value.count());
  }
}

template <class T>
std::string bound_text(double bound) {
  if constexpr (std::is_arithmetic_v<T>) {
    return to_text(static_cast<T>(bound));
  } else {
    return to_text(T(static_cast<std::int64_t>(bound)));
  }
}

template <class T>
std::string range_text(const Binding& binding) {
  return binding.min && binding.max ? fmt::format("{} to {}", bound_text<T>(*binding.min), bound_text<T>(*binding.max))
                                    : "";
}

template <class T>
T parse_in_range(std::string_view text, const Binding& binding) {
  T value{};
  parse_value(text, value);
  const double size = magnitude(value);
  if (binding.min && binding.max) {
    if (size >= *binding.min && size <= *binding.max) return value;
    throw InputError(fmt::format("'{}' is out of range; use {}", trim(text), range_text<T>(binding)));
  }
  constexpr bool kMayBeZero = std::is_same_v<T, Time> || std::is_same_v<T, Cycles> || std::is_same_v<T, double>;
  if (size < 0) throw InputError(fmt::format("'{}' is negative", trim(text)));
  if (size == 0 && !kMayBeZero) throw InputError(fmt::format("'{}' must be more than zero", trim(text)));
  return value;
}

const std::string& single_value(const Setting& setting) {
  if (setting.form == Setting::Form::kList) throw InputError("takes one value, not a list");
  return setting.values.front();
}

/// The items of "[16, 18]" or "16,18", which is how a list comes from the command line.
std::vector<std::string> split_list(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = trim(text.substr(1, text.size() - 2));
  refuse_ambiguous_commas(text);
  std::vector<std::string> items;
  while (!text.empty()) {
    const std::size_t comma = std::min(text.find(','), text.size());
    items.emplace_back(text.substr(0, comma));
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  return items;
}

template <class T>
void assign(T& field, const Binding& binding, const Setting& setting) {
  field = parse_in_range<T>(single_value(setting), binding);
}

void assign(bool& field, const Binding& /*binding*/, const Setting& setting) {
  parse_value(single_value(setting), field);
}

void assign(std::string& field, const Binding& binding, const Setting& setting) {
  const std::string& text = single_value(setting);
  const auto choice = std::ranges::find(binding.choices, lower_case(trim(text)), lower_case);
  if (!binding.choices.empty() && choice == binding.choices.end()) {
    throw InputError(fmt::format("'{}' is not one of {}{}", text, list_choices(binding.choices),
                                 did_you_mean(text, binding.choices)));
  }
  field = binding.choices.empty() ? text : *choice;
}

void assign(CountList& field, const Binding& binding, const Setting& setting) {
  CountList counts;
  for (const std::string& item :
       setting.form == Setting::Form::kList ? setting.values : split_list(setting.values.front())) {
    counts.push_back(parse_in_range<unsigned>(item, binding));
  }
  if (counts.empty() && !binding.optional) throw InputError("the list is empty; give at least one count");
  field = std::move(counts);
}

void assign(TextList& field, const Binding& /*binding*/, const Setting& setting) {
  field.clear();
  for (const std::string& item :
       setting.form == Setting::Form::kList ? setting.values : split_list(setting.values.front())) {
    field.emplace_back(trim(item));
  }
}

void assign_field(const Binding& binding, const Setting& setting) {
  if (setting.form == Setting::Form::kEmpty) throw InputError("the value is missing; give one or remove the key");
  std::visit([&](auto* field) { assign(*field, binding, setting); }, binding.field);
}

/// Fills in the parts of an Entry that depend on the field's type.
struct Describer {
  const Binding& binding;
  Entry& entry;

  template <class T, class Value>
  void figure(T field, const char* type, Value value, const char* unit) const {
    entry.type = type;
    entry.allowed = range_text<T>(binding);
    entry.text = to_text(field);
    entry.value = value;
    entry.unit = unit;
  }

  void operator()(const Time* field) const { figure(*field, "time", to_nanoseconds(*field), "ns"); }
  void operator()(const Cycles* field) const { figure(*field, "cycles", field->count(), "cycles"); }
  void operator()(const Bytes* field) const { figure(*field, "size", field->count(), "B"); }
  void operator()(const Frequency* field) const { figure(*field, "frequency", field->count(), "Hz"); }
  void operator()(const Bandwidth* field) const { figure(*field, "bandwidth", field->count(), "B/s"); }
  void operator()(const Power* field) const { figure(*field, "power", field->count(), "W"); }
  void operator()(const unsigned* field) const { figure(*field, "count", std::int64_t{*field}, ""); }
  void operator()(const double* field) const { figure(*field, "number", *field, ""); }
  void operator()(const bool* field) const { figure(*field, "true or false", *field, ""); }

  void operator()(const std::string* field) const {
    entry.type = binding.choices.empty() ? "text" : "choice";
    entry.allowed = list_choices(binding.choices);
    entry.text = *field;
    entry.value = *field;
  }

  void operator()(const CountList* field) const {
    std::string items;
    for (const unsigned count : *field) items += fmt::format("{}{}", items.empty() ? "" : ", ", count);
    entry.type = "list of counts";
    entry.allowed = range_text<unsigned>(binding);
    entry.text = fmt::format("[{}]", items);
    entry.value = *field;
  }

  void operator()(const TextList* field) const {
    std::string items;
    for (const std::string& item : *field) items += fmt::format("{}{}", items.empty() ? "" : ", ", item);
    entry.type = "list of texts";
    entry.text = fmt::format("[{}]", items);
    entry.value = *field;
  }
};

Entry describe(const Binding& binding) {
  Entry entry{.name = binding.name, .meaning = binding.meaning, .optional = binding.optional};
  std::visit(Describer{binding, entry}, binding.field);
  return entry;
}

std::string_view last_part(std::string_view key) { return key.substr(key.rfind('.') + 1); }

/// Suggests a key that is spelled almost alike, or else one with the same name in another section.
std::string suggest_key(const std::string& key, std::vector<std::string> names) {
  if (std::string hint = did_you_mean(key, names); !hint.empty()) return hint;
  std::erase_if(names, [&](const std::string& name) { return last_part(name) != last_part(key); });
  if (names.empty()) return "; remove it";
  return fmt::format("; did you mean {}?", list_choices(names));
}

}  // namespace

Binding& Schema::bind(Binding binding) {
  if (find(binding.name) != nullptr) throw std::logic_error("the key " + binding.name + " is declared twice");
  return bindings_.emplace_back(std::move(binding));
}

const Binding* Schema::find(std::string_view name) const {
  const auto found = std::ranges::find(bindings_, name, &Binding::name);
  return found == bindings_.end() ? nullptr : &*found;
}

/// A section whose keys are all commented out is harmless. Any other setting that is not a key is a mistake.
void Schema::refuse_unless_empty_section(const Document& document, const Setting& setting) const {
  std::vector<std::string> names;
  for (const Binding& binding : bindings_) {
    if (binding.name.starts_with(setting.key + ".")) {
      if (setting.form == Setting::Form::kEmpty) return;
      throw document.error(setting.key,
                           fmt::format("this is a section; set one of its keys, such as '{}: VALUE'", binding.name));
    }
    names.push_back(binding.name);
  }
  if (setting.key.find('.') == std::string::npos) names.emplace_back("extends");
  throw InputError(setting.place(), "unknown key" + suggest_key(setting.key, std::move(names)),
                   InputError::Kind::kUnknownKey);
}

void Schema::apply(const Document& document) const {
  for (const Setting& setting : document.settings()) {
    const Binding* binding = find(setting.key);
    if (binding == nullptr) {
      refuse_unless_empty_section(document, setting);
      continue;
    }
    try {
      assign_field(*binding, setting);
    } catch (const InputError& error) {
      throw error.within(setting.place());
    }
  }
  for (const Binding& binding : bindings_) {
    if (!binding.optional && document.find(binding.name) == nullptr) {
      throw document.error(binding.name, "this key is missing; add it, or inherit it with 'extends: PRESET'");
    }
  }
}

void Schema::apply(const Setting& setting) const {
  try {
    if (const Binding* binding = find(setting.key)) return assign_field(*binding, setting);
    std::vector<std::string> names;
    for (const Binding& binding : bindings_) names.push_back(binding.name);
    throw InputError("unknown key" + suggest_key(setting.key, std::move(names)), InputError::Kind::kUnknownKey);
  } catch (const InputError& error) {
    throw error.within({.key = setting.key});
  }
}

std::vector<Entry> Schema::entries() const {
  std::vector<Entry> entries;
  entries.reserve(bindings_.size());
  for (const Binding& binding : bindings_) entries.push_back(describe(binding));
  return entries;
}

}  // namespace warpline::config
