#include "model/policy.h"

const char *const sb_contract_names[SB_CONTRACT_COUNT] = {
    [SB_CONTRACT_BITWISE] = "bitwise",
    [SB_CONTRACT_SAME_ARCHITECTURE] = "same-architecture",
    [SB_CONTRACT_RUN_TO_RUN] = "run-to-run",
    [SB_CONTRACT_TOLERANCE] = "tolerance",
};
