#pragma once

#include "widgets/theme/theme.h"

namespace shardscope {

/// Gives all the program's widgets the theme's look. Figures follow through themeOf().
void applyTheme(const Theme& theme);

}  // namespace shardscope
