/* The opcodes that the simulator knows. The rules of rule.h say which forms of the computing ones it supports. */
#include <glib.h>
#include <string.h>

#include "sim/isa/isa.h"

static const struct {
    const char *name;
    SbIsaUnit unit;
} opcodes[] = {
    {"abs", SB_UNIT_COMPUTE},         {"activemask", SB_UNIT_VOTE},   {"add", SB_UNIT_COMPUTE},
    {"addc", SB_UNIT_COMPUTE},        {"alloca", SB_UNIT_STACK},      {"and", SB_UNIT_COMPUTE},
    {"applypriority", SB_UNIT_HINT},  {"atom", SB_UNIT_ATOMIC},       {"bar", SB_UNIT_BARRIER},
    {"barrier", SB_UNIT_BARRIER},     {"bfe", SB_UNIT_COMPUTE},       {"bfi", SB_UNIT_COMPUTE},
    {"bfind", SB_UNIT_COMPUTE},       {"bmsk", SB_UNIT_COMPUTE},      {"bra", SB_UNIT_BRANCH},
    {"brev", SB_UNIT_COMPUTE},        {"brkpt", SB_UNIT_TRAP},        {"brx", SB_UNIT_BRANCH},
    {"call", SB_UNIT_CALL},           {"clz", SB_UNIT_COMPUTE},       {"cnot", SB_UNIT_COMPUTE},
    {"copysign", SB_UNIT_COMPUTE},    {"cos", SB_UNIT_COMPUTE},       {"cp", SB_UNIT_COPY},
    {"createpolicy", SB_UNIT_HINT},   {"cvt", SB_UNIT_COMPUTE},       {"cvta", SB_UNIT_ADDRESS},
    {"div", SB_UNIT_COMPUTE},         {"dp2a", SB_UNIT_COMPUTE},      {"dp4a", SB_UNIT_COMPUTE},
    {"elect", SB_UNIT_VOTE},          {"ex2", SB_UNIT_COMPUTE},       {"exit", SB_UNIT_EXIT},
    {"fence", SB_UNIT_FENCE},         {"fma", SB_UNIT_COMPUTE},       {"fns", SB_UNIT_COMPUTE},
    {"griddepcontrol", SB_UNIT_HINT}, {"isspacep", SB_UNIT_ADDRESS},  {"ld", SB_UNIT_LOAD},
    {"ldmatrix", SB_UNIT_MATRIX},     {"ldu", SB_UNIT_LOAD},          {"lg2", SB_UNIT_COMPUTE},
    {"lop3", SB_UNIT_COMPUTE},        {"mad", SB_UNIT_COMPUTE},       {"mad24", SB_UNIT_COMPUTE},
    {"madc", SB_UNIT_COMPUTE},        {"match", SB_UNIT_MATCH},       {"max", SB_UNIT_COMPUTE},
    {"mbarrier", SB_UNIT_MBARRIER},   {"membar", SB_UNIT_FENCE},      {"min", SB_UNIT_COMPUTE},
    {"mma", SB_UNIT_MATRIX},          {"mov", SB_UNIT_MOVE},          {"movmatrix", SB_UNIT_MATRIX},
    {"mul", SB_UNIT_COMPUTE},         {"mul24", SB_UNIT_COMPUTE},     {"nanosleep", SB_UNIT_SLEEP},
    {"neg", SB_UNIT_COMPUTE},         {"not", SB_UNIT_COMPUTE},       {"or", SB_UNIT_COMPUTE},
    {"pmevent", SB_UNIT_HINT},        {"popc", SB_UNIT_COMPUTE},      {"prefetch", SB_UNIT_HINT},
    {"prefetchu", SB_UNIT_HINT},      {"prmt", SB_UNIT_COMPUTE},      {"rcp", SB_UNIT_COMPUTE},
    {"red", SB_UNIT_ATOMIC},          {"redux", SB_UNIT_REDUX},       {"rem", SB_UNIT_COMPUTE},
    {"ret", SB_UNIT_RETURN},          {"rsqrt", SB_UNIT_COMPUTE},     {"sad", SB_UNIT_COMPUTE},
    {"selp", SB_UNIT_COMPUTE},        {"set", SB_UNIT_COMPUTE},       {"setmaxnreg", SB_UNIT_HINT},
    {"setp", SB_UNIT_COMPUTE},        {"shf", SB_UNIT_COMPUTE},       {"shfl", SB_UNIT_SHUFFLE},
    {"shl", SB_UNIT_COMPUTE},         {"shr", SB_UNIT_COMPUTE},       {"sin", SB_UNIT_COMPUTE},
    {"slct", SB_UNIT_COMPUTE},        {"sqrt", SB_UNIT_COMPUTE},      {"st", SB_UNIT_STORE},
    {"stackrestore", SB_UNIT_STACK},  {"stacksave", SB_UNIT_STACK},   {"stmatrix", SB_UNIT_MATRIX},
    {"sub", SB_UNIT_COMPUTE},         {"subc", SB_UNIT_COMPUTE},      {"szext", SB_UNIT_COMPUTE},
    {"tanh", SB_UNIT_COMPUTE},        {"testp", SB_UNIT_COMPUTE},     {"trap", SB_UNIT_TRAP},
    {"vabsdiff", SB_UNIT_COMPUTE},    {"vabsdiff2", SB_UNIT_COMPUTE}, {"vabsdiff4", SB_UNIT_COMPUTE},
    {"vadd", SB_UNIT_COMPUTE},        {"vadd2", SB_UNIT_COMPUTE},     {"vadd4", SB_UNIT_COMPUTE},
    {"vavrg2", SB_UNIT_COMPUTE},      {"vavrg4", SB_UNIT_COMPUTE},    {"vmax", SB_UNIT_COMPUTE},
    {"vmax2", SB_UNIT_COMPUTE},       {"vmax4", SB_UNIT_COMPUTE},     {"vmin", SB_UNIT_COMPUTE},
    {"vmin2", SB_UNIT_COMPUTE},       {"vmin4", SB_UNIT_COMPUTE},     {"vote", SB_UNIT_VOTE},
    {"vset2", SB_UNIT_COMPUTE},       {"vset4", SB_UNIT_COMPUTE},     {"vshl", SB_UNIT_COMPUTE},
    {"vshr", SB_UNIT_COMPUTE},        {"vsub", SB_UNIT_COMPUTE},      {"vsub2", SB_UNIT_COMPUTE},
    {"vsub4", SB_UNIT_COMPUTE},       {"wmma", SB_UNIT_MATRIX},       {"xor", SB_UNIT_COMPUTE},
};

bool sb_opcode_unit(const char *mnemonic, SbIsaUnit *unit)
{
    size_t length = strcspn(mnemonic, ".");
    for (size_t i = 0; i < G_N_ELEMENTS(opcodes); i++) {
        const char *name = opcodes[i].name;
        if (name[0] == mnemonic[0] && strncmp(name, mnemonic, length) == 0 && !name[length]) {
            *unit = opcodes[i].unit;
            return true;
        }
    }
    return false;
}
