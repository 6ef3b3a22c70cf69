// Reads counters through PAPI, which is loaded at run time so that nodes without it are still traced.
#include "tracer/recorder/counters.hpp"

#ifdef SKELCAST_WITHOUT_PAPI
std::unique_ptr<skelcast::tracer::CounterReader> skelcast::tracer::start_papi() { return nullptr; }
#else
#include <dlfcn.h>
#include <papi.h>

#include <array>
#include <string>
#include <thread>
#include <vector>

namespace skelcast::tracer {
namespace {

struct WantedCounter {
  std::uint64_t trace::Counters::*field;
  std::array<int, 2> presets;  ///< The first that the processor has is used.
};

constexpr std::array<WantedCounter, 4> kWantedCounters{{
    {&trace::Counters::instructions, {PAPI_TOT_INS, PAPI_TOT_INS}},
    {&trace::Counters::cycles, {PAPI_TOT_CYC, PAPI_REF_CYC}},
    {&trace::Counters::cache_misses, {PAPI_L3_TCM, PAPI_L2_DCM}},
    // Last, because on some processors it needs more counters than are left.
    {&trace::Counters::floating_point_operations, {PAPI_DP_OPS, PAPI_FP_OPS}},
}};

class PapiReader final : public CounterReader {
 public:
  explicit PapiReader(void* library) : library_{library} {}

  [[nodiscard]] bool start() {
    const auto initialise = find<decltype(PAPI_library_init)>("PAPI_library_init");
    const auto create_set = find<decltype(PAPI_create_eventset)>("PAPI_create_eventset");
    const auto add_event = find<decltype(PAPI_add_event)>("PAPI_add_event");
    const auto start_set = find<decltype(PAPI_start)>("PAPI_start");
    read_set_ = find<decltype(PAPI_read)>("PAPI_read");
    if (!initialise || !create_set || !add_event || !start_set || !read_set_) return false;
    if (initialise(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || create_set(&set_) != PAPI_OK) return false;

    for (const WantedCounter& wanted : kWantedCounters) {
      if (add_event(set_, wanted.presets[0]) == PAPI_OK || add_event(set_, wanted.presets[1]) == PAPI_OK) {
        fields_.push_back(wanted.field);
      }
    }
    return start_set(set_) == PAPI_OK;
  }

  std::optional<trace::Counters> read() override {
    std::array<long long, kWantedCounters.size()> values{};
    if (std::this_thread::get_id() != owner_ || read_set_(set_, values.data()) != PAPI_OK)
      return std::nullopt;
    trace::Counters counters;
    for (std::size_t index = 0; index < fields_.size(); ++index) {
      counters.*fields_[index] = static_cast<std::uint64_t>(values[index]);
    }
    return counters;
  }

 private:
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  void* library_;
  decltype(&PAPI_read) read_set_ = nullptr;
  int set_ = PAPI_NULL;
  std::vector<std::uint64_t trace::Counters::*> fields_;
  std::thread::id owner_ = std::this_thread::get_id();
};

}  // namespace

std::unique_ptr<CounterReader> start_papi() {
  const std::string soname = "libpapi.so." + std::to_string(PAPI_VERSION_MAJOR(PAPI_VERSION)) + "." +
                             std::to_string(PAPI_VERSION_MINOR(PAPI_VERSION));
  if (dlsym(RTLD_DEFAULT, "PAPI_library_init") != nullptr) return nullptr;
  if (dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) return nullptr;
  void* library = dlopen(soname.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return nullptr;

  auto reader = std::make_unique<PapiReader>(library);
  if (!reader->start() || !reader->counts_instructions()) return nullptr;
  return reader;
}

}  // namespace skelcast::tracer
#endif
