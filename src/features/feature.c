#include "features/feature.h"

extern const FeatureType feature_number, feature_category, feature_date, feature_text;

const Family feature_family = {
    .noun = "feature",
    .types =
        (const ComponentType *const[]){
            &feature_number.component,
            &feature_category.component,
            &feature_date.component,
            &feature_text.component,
            NULL,
        },
};
