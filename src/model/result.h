/* What is known of one variant: what the backends observed, and what the judge made of it. It lives in a pool, and is
 * what a result stores. Fields marked "judged" follow from the others, and sb_judge sets them. */
#pragma once

#include "model/axis.h"
#include "model/coverage.h"
#include "model/job.h"
#include "model/symptom.h"
#include "model/tally.h"

/* Of the elements that differ by a finite amount. */
typedef struct {
    double sum, squares, max;
    uint32_t first_bin; /* see sb_bin_edge */
    uint64_t *bins;
    size_t bin_count;
    double mean, deviation, median, p90, p99; /* judged */
} SbDistribution;

typedef struct {
    uint64_t run, index;
    const char *got, *want;
} SbElement;

/* How some runs differ from one array. The counts are SbSums', over all those runs. */
typedef struct {
    uint64_t compared, differing, outside, nans, infinities, unmeasurable, zero_signs, zero_wants;
    SbDistribution absolute, relative, ulp;
    SbElement *worst; /* NULL if none differs */
} SbErrors;

typedef struct {
    SbDigest digest;
    uint64_t runs, first_run;
} SbFrequency;

/* The elements that differed from the first run's in any run. */
typedef struct {
    uint64_t count, first, last;
    uint64_t stretch; /* elements per entry of `map` */
    uint64_t *map;    /* how many in each stretch */
    size_t map_count;
} SbVarying;

/* A cell's first run against that of an earlier cell. Across devices `errors.compared` may count only a sample. */
typedef struct {
    uint32_t cell;
    SbErrors errors;
} SbNeighbour;

typedef struct {
    uint64_t distinct;
    SbFrequency *digests; /* the first run's, then the most frequent others */
    size_t digest_count;
} SbSpread;

typedef struct {
    const char *output;
    SbTolerance tolerance;
    bool any_order;
    const char *basis; /* "stated", "exact", or how it was derived */
} SbUsedTolerance;

typedef struct {
    const char *name;
    SbType type;
    uint64_t count;
    uint64_t offset; /* of the first of them in the buffer; the indices below count from there */
    SbSpread spread;
    uint64_t nans, infinities, negative_zeros; /* in the first run */
    SbVarying *varying;                        /* NULL if none */
    SbErrors *between_runs;                    /* against the cell's first run; NULL if all have its digest */
    SbErrors *against_reference;               /* NULL without a reference of this size */
    SbErrors *against_first_cell;              /* in place of a reference */
    SbNeighbour *neighbours;                   /* only those whose digest differs */
    size_t neighbour_count;
    const char *sample; /* of the first run, see model/sample.h; NULL where an earlier cell has the same digest */
    SbUsedTolerance *tolerance; /* where each cell has its own; else NULL */
} SbOutputResult;

/* Runs of one cell under the same conditions. */
typedef struct {
    uint64_t runs;
    SbSpread spread; /* of all outputs together */
    SbOutputResult *outputs;
    size_t output_count;
    double rate_bound; /* judged: with 95% confidence, fewer runs than this share differ from the most frequent */
} SbSeries;

typedef struct {
    const char *name;
    SbType type;
    uint64_t count;
    const char *contents; /* a digest, "constant 0", "poison", or "not made" if nothing could run */
} SbInputSummary;

/* A launch that a traced program made. It has inputs of its own, so its cell is never compared with another. */
typedef struct {
    uint64_t number; /* among the kernel's, from 0 */
    SbDim grid;
    uint32_t shared;
    const char *range; /* of NVTX; may be NULL */
} SbProgramLaunch;

/* What a cell of a sweep launched, which may tell why its bits are not its neighbour's. */
typedef struct {
    const char *kernel;
    SbDim grid, block, cluster;
    uint32_t shared;
    uint64_t repeat;
} SbLaunchSummary;

typedef struct {
    SbDim block;
    const char *block_label; /* the blocks that were launched, if `block` is not among them; else NULL */
    const char *arch, *device;
    const char *skipped; /* why it has no runs */
    SbDigest code;
    SbInputSummary *inputs;
    size_t input_count;
    double seconds; /* median time of one run's kernels on a GPU; else 0 */
    SbSeries plain;
    SbSeries disturbed;      /* no runs, if there were none; run 0 is the rewritten code, undisturbed */
    SbProgramLaunch *launch; /* NULL for a cell of a matrix */

    /* Only with a sweep. */
    SbSweep sweep;
    SbSetting *params; /* as evaluated here */
    size_t param_count;
    SbLaunchSummary *launches;
    size_t launch_count;
    uint32_t sms; /* that the kernels could run on, if `sm_count` is swept; else 0 */
} SbCellResult;

/* An output's worst run, and what it was compared with. The data is never stored in a result. */
typedef struct {
    const char *output;
    SbType type;
    GBytes *got, *want;
} SbWorstOutput;

typedef enum {
    SB_VERDICT_ERROR,
    SB_VERDICT_RACY,
    SB_VERDICT_MISMATCH,
    SB_VERDICT_WITHIN_TOLERANCE,
    SB_VERDICT_BITWISE,
    SB_VERDICT_NO_DEFECT, /* in a checked program, where no launch was repeated; it claims nothing of the bits */
    SB_VERDICT_COUNT,
} SbVerdict;

typedef enum { SB_CHECK_OFF, SB_CHECK_DONE, SB_CHECK_REDUCED, SB_CHECK_UNSUPPORTED, SB_CHECK_COUNT } SbCheck;

typedef struct {
    SbCheck races;
    const char *races_detail; /* why it is not done */
    SbCheck plain, disturbance, sanitizer;
    const char *disturbance_detail, *sanitizer_detail;
    SbCheck inputs; /* the search for lost inputs; off where none could hide within the tolerance */
    const char *inputs_detail;
} SbChecks;

extern const char *const sb_verdict_names[SB_VERDICT_COUNT], *const sb_check_names[SB_CHECK_COUNT];

typedef struct {
    const char *samebits, *driver;
    const char *file;     /* the experiment's */
    const char *finished; /* UTC */
    uint64_t seed;
    bool sim_sizes;
    uint32_t sm_count; /* the device's own; 0 if not known */
    SbProvenance build;
} SbOrigin;

/* One device's part in a variant that pools several. */
typedef struct {
    const char *name;
    SbOrigin provenance;
    SbChecks checks;
} SbDeviceResult;

/* One earlier or present result of a variant on one device. */
typedef struct {
    const char *when; /* UTC */
    const char *device;
    SbVerdict verdict;
    bool passed;
    SbDigest bits;        /* of the outputs that were stable; zero if none was */
    bool changed;         /* its verdict, findings, coverage or stable bits, since that device's night before */
    bool regressed;       /* so that `diff` fails */
    const char **changes; /* in words, with what could explain them */
    size_t change_count;
} SbNight;

typedef enum {
    SB_ATOMICS_UNKNOWN,
    SB_ATOMICS_NONE,
    SB_ATOMICS_INTEGER,
    SB_ATOMICS_UNTYPED, /* compare-and-swap or a tensor reduction, either of which may add floats */
    SB_ATOMICS_FLOAT,
    SB_ATOMICS_COUNT,
} SbAtomics;

extern const char *const sb_atomics_names[SB_ATOMICS_COUNT];

/* What was seen of a kernel in a running program. All zeros for a variant of an experiment. */
typedef struct {
    const char *short_name;
    const char *library; /* that first launched it; may be NULL */
    SbAtomics atomics;   /* the last of these kinds that its code holds */
    uint64_t launches, replayed;
    /* By `check`, and not by `trace`. Such a variant has a cell for each launch that was repeated, so perhaps none, and
     * may be a copy, a fill, a free or the host, for which `launches` is 0. It needs a `short_name`. */
    bool is_checked;
    const char *device, *arch; /* that it was checked on, as a cell would name them; else NULL */
} SbKernelFacts;

typedef struct {
    const char *experiment, *name, *backend;
    SbKernelFacts kernel;
    SbPolicy policy;
    SbOrigin provenance;

    SbChecks checks;
    SbVariantCoverage coverage;
    SbFindings findings; /* sb_judge adds those that follow from the cells, and applies the waivers */
    SbFindings notes;
    SbSymptom *symptoms; /* until sb_judge turns them into findings and notes */
    size_t symptom_count;
    SbUsedTolerance *tolerances;
    size_t tolerance_count;
    SbCellResult *cells;
    size_t cell_count;
    SbWorstOutput *kept; /* if the method keeps worst runs */
    size_t kept_count;
    const char *printed; /* the start of what the kernels printed */

    /* Only in a merged result. */
    SbDeviceResult *devices; /* if the cells come from several; `checks` then has the weakest of each */
    size_t device_count;
    SbNight *history; /* oldest first, the present among them; empty if there is but one night */
    size_t night_count;

    /* Judged. */
    SbVerdict verdict;
    SbCause *causes; /* the verdict's own first */
    size_t cause_count;
    bool passed;
    bool contracts[SB_CONTRACT_COUNT]; /* all false with SB_VERDICT_NO_DEFECT, since none was tested */
    SbEffects effects;
} SbVariantResult;

enum { SB_MOST_SHARDS = 10000 };

typedef struct {
    uint32_t index, count;
    SbDigest job; /* of the experiments and options, which all shards of one job share */
} SbShard;

/* Launches of a traced program that were not replayed, though they were asked for. */
typedef struct {
    const char *experiment, *variant, *short_name;
    const char *reason;
    uint64_t launches;
} SbUnchecked;

typedef struct {
    SbVariantResult *kernels;
    size_t kernel_count;
    SbUnchecked *unchecked;
    size_t unchecked_count;
    const char **problems; /* why parts of the job are missing */
    size_t problem_count;
    SbShard *shard;                /* NULL for a whole job, and once merged */
    const char **required_devices; /* that an audit asked for; one that is missing is among the problems */
    size_t required_device_count;
    const char **regressions; /* against --baseline, each starting with its variant's name */
    size_t regression_count;
} SbResult;

/* Files a finding under `findings` or `notes`, as sb_findings_add does. */
SbFinding *sb_variant_add_finding(SbPool *pool, SbVariantResult *variant, const SbFinding *finding);
/* Copies its texts and sites into `pool`. */
void sb_variant_add_symptom(SbPool *pool, SbVariantResult *variant, SbSymptom symptom);
/* Adds all the findings, notes, symptoms and coverage of `other`. */
void sb_variant_add_all(SbPool *pool, SbVariantResult *variant, const SbVariantResult *other);
/* The runs that stand for the cell among the others: the plain ones, unless they were turned off. */
const SbSeries *sb_leading_series(const SbCellResult *cell);
/* NULL if there is none. */
const SbOutputResult *sb_output_named(const SbSeries *series, const char *name);
SbCoordinates sb_cell_result_coordinates(const SbCellResult *cell);
/* Those of all its cells, in `pool`, for sb_align_cells: one without runs has no `arch`. */
SbCoordinates *sb_variant_coordinates(SbPool *pool, const SbVariantResult *variant);
/* That of its first cell, which names the params that all of them sweep. */
SbSweep sb_variant_sweep(const SbVariantResult *variant);
/* Whether its cells all start from the same inputs, so that they can be compared with each other and with those of
 * other results. Launches that a program made do not. */
bool sb_has_matrix(const SbVariantResult *variant);
/* False if only its outputs were seen, by `classify`. */
bool sb_variant_has_code(const SbVariantResult *variant);
/* "block 256 on sm_90", or "block 256 on sm_90 (NVIDIA H100)"; for a program's launch, "launch 2 (grid 40, block 256)".
 */
const char *sb_cell_text(SbPool *pool, const SbCellResult *cell, bool with_device);

/* That of its first cell, or the one that it was checked on. */
static inline const char *sb_variant_device(const SbVariantResult *variant)
{
    if (variant->cell_count > 0)
        return variant->cells[0].device;
    return variant->kernel.device ? variant->kernel.device : "simulator";
}

/* Whether it is a copy, a fill, a free or the host, which a checked program's result lists only with a finding. */
bool sb_variant_is_other_operation(const SbVariantResult *variant);
/* The variant's, or a traced kernel's shortened one. */
const char *sb_variant_short_name(const SbVariantResult *variant);
/* Whether its verdict is an error that says nothing of the kernel. */
bool sb_variant_not_run(const SbVariantResult *variant);
/* Whether its runs finished, and none wrote an output. */
bool sb_variant_wrote_nothing(const SbVariantResult *variant);
/* Whether the finding is of inputs that a cell loses, which no tolerance excuses. */
bool sb_is_lost_input(const SbFinding *finding);
/* The first night that changed; NULL if none did. */
const SbNight *sb_first_change(const SbVariantResult *variant);

/* Both add the text unless it is there, and the first says whether it did. */
bool sb_result_problem(SbPool *pool, SbResult *result, const char *format, ...) G_GNUC_PRINTF(3, 4);
void sb_result_require(SbPool *pool, SbResult *result, const char *device);
