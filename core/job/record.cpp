#include "core/job/record.hpp"

namespace skelcast::core {

std::string_view name_of(ActionKind kind) {
  switch (kind) {
    case ActionKind::site_factor:
      return "site_factor";
    case ActionKind::placement:
      return "placement";
    case ActionKind::promotion:
      return "promotion";
    case ActionKind::reservation:
      return "reservation";
    case ActionKind::probe:
      return "probe";
    case ActionKind::contract:
      return "contract";
    case ActionKind::restore:
      break;
  }
  return "restore";
}

}  // namespace skelcast::core
