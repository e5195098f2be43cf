#include "init/pretrained.h"

#include "formats/safetensors/safetensors.h"

/* The blocks of specs/blocks/resnet.yaml. A file is known by the depth of its third stage, in which
 * the ResNets differ most, and by the last convolution of a block there. */
static const struct {
    const char *block, *last, *beyond;
    Shape shape; /* of `last` */
} trunks[] = {
    {.block = "ResNet18",
     .last = "layer3.1.conv2.weight",
     .beyond = "layer3.2.conv1.weight",
     .shape = {4, {256, 256, 3, 3}}},
    {.block = "ResNet50",
     .last = "layer3.5.conv3.weight",
     .beyond = "layer3.6.conv1.weight",
     .shape = {4, {1024, 256, 1, 1}}},
};

static const char *find_trunk(const Safetensors *file)
{
    for (size_t i = 0; i < COUNT_OF(trunks); i++) {
        const NamedTensor *last = safetensors_tensor(file, trunks[i].last);
        if (last && shape_equal(last->shape, trunks[i].shape) &&
            !safetensors_tensor(file, trunks[i].beyond))
            return trunks[i].block;
    }
    return NULL;
}

bool pretrained_identify(Draft *draft, Error *error)
{
    const char *path = draft->request.weights;
    if (!draft->problem.is_photos)
        return fail(error, STATUS_USAGE,
                    "%s has no class folders of images; leave out --init-weights, or give it to "
                    "cnet train",
                    draft->request.data);
    SafetensorsFile file;
    bool ok = safetensors_open(draft->pool, path, &file, error);
    if (ok)
        draft->problem.trunk = find_trunk(&file.content);
    safetensors_close(&file);
    if (draft->problem.trunk)
        return true;
    if (ok)
        error_set(error, STATUS_DATA, "%s: is not PyTorch's ResNet-18 or ResNet-50", path);
    error_append(error, "; cnet-fetch-data resnet18 gets one, and cnet-vision(7) has the rest");
    return false;
}

void pretrained_offer(Draft *draft)
{
    if (!draft->problem.is_photos)
        return;
    static const char steps[] = "run cnet-fetch-data resnet18, and then cnet init with "
                                "--init-weights data/resnet18/model.safetensors";
    draft_line(draft, NULL, "\n# Photos do better with pretrained weights:\n# %s", steps);
    notice_note(draft->notices,
                "this model starts from nothing; to fine-tune a pretrained one, which suits "
                "photos better, %s",
                steps);
}
