#include "transports/engine/state.h"

struct sh_network sh_network;
