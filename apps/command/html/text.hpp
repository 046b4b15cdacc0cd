#pragma once

#include <string>
#include <string_view>

namespace pk::command {

/// Any bytes, made safe as an element's text and as a quoted attribute's value.
std::string escaped(std::string_view text);

/// A whole page around `body`, with the verdict first. It loads nothing and runs no script.
/// Only `body` is HTML.
std::string html_document(std::string_view verdict, std::string_view command,
                          std::string_view hardware, std::string_view body);

/// A titled part of the page. `lead` is text, and `body` is HTML.
std::string html_section(std::string_view id, std::string_view title, std::string_view lead,
                         std::string_view body);

}  // namespace pk::command
