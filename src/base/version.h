#pragma once

#define CNET_VERSION "0.2.0"
