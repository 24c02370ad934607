# nvcc stamps PTX with its own version, whatever the code uses, and a driver refuses a version that is newer than itself.
# 8.0 is that of CUDA 12.0. The build then has ptxas check that the code needs no later one.
file(READ "${PTX}" text)
string(REGEX REPLACE "\n\\.version [0-9.]+" "\n.version 8.0" text "${text}")
file(WRITE "${PTX}" "${text}")
