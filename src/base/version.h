#pragma once

#define CNET_VERSION "0.1.0"
