#include "features/feature.h"

/* clang-format off */
#define FEATURES(X) \
    X(feature_number) \
    X(feature_category) \
    X(feature_date) \
    X(feature_text)

#define DECLARE(name) extern const FeatureType name;
#define COMPONENT_OF(name) &(name).component,
#define FITTER_OF(name) name##_fit,

FEATURES(DECLARE)

static const ComponentType *const types[] = {FEATURES(COMPONENT_OF) NULL};
static FeatureFitter *const fitters[] = {FEATURES(FITTER_OF)};
/* clang-format on */

const Family feature_family = {.noun = "feature", .types = types};

json_t *feature_fit_state(const Component *feature, const ColumnTally *tally, Error *error)
{
    size_t index = 0;
    while (types[index] != feature->type)
        index++;
    return fitters[index](feature->options, tally, error);
}
