#pragma once

#include <polykos/diagnose/explanation.hpp>
#include <polykos/diagnose/trace.hpp>

namespace pk::diagnose {

/// Says where the time went. Throws InputError if no device did anything.
///
/// A gap on a device goes to whatever the thread that ended it was doing. Where that thread
/// exchanged messages, the gap is cut at the moment when the last partner began its side. The time
/// after that is `network`. The time before is `network` while the partner's earlier messages
/// travel, `host_gap` while it uses a file, and otherwise `imbalance`. The cut is as good as the
/// ranks' clocks, which are compared once, at the start.
Explanation explain(Trace trace);

}  // namespace pk::diagnose
