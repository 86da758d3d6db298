#pragma once

#include "ops/op.h"

namespace convrun {

// Of the request's input with its partner.
Layer make_compare(const Request& request, Relation relation);
Layer read_compare(LayerReader& reader);
Op compare_op(Relation relation);

// The request's input is the condition.
Layer make_select(const Request& request);
Layer read_select(LayerReader& reader);
Op select_op();

}  // namespace convrun
