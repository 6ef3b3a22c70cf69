// Each function measures and prints one table of docs/benchmarks/tracer.md.
#pragma once

namespace skelcast::tracer_bench {

void print_call_costs();
void print_hpcc_slowdown();
void print_budget();
void print_budget_at_a_billion();
void print_hung_spool();
void print_watcher_costs();
void print_corpus();
void print_call_counts();
void print_sampled_predictions();

}  // namespace skelcast::tracer_bench
