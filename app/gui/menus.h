#pragma once

namespace shardscope {

class MainWindow;

void buildMenus(MainWindow& window);

}  // namespace shardscope
