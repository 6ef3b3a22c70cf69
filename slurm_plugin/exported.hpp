// Marks what Slurm looks up in a plugin. Each plugin's exports.map hides everything else.
#pragma once

#define SKELCAST_EXPORTED extern "C" __attribute__((visibility("default")))
