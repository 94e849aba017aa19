#pragma once
// Samples count on the standard headers that come with this one.
#include <algorithm>
#include <assert.h>
#include <helper_image.h>
#include <helper_string.h>
#include <helper_timer.h>
#include <iostream>
#include <vector>
