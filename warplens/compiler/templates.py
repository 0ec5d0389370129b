"""Chooses the instances of a file's kernel templates that are offered unasked."""

from collections.abc import Sequence

from .headers import File
from .launch_sites import cuda_launches
from .signatures import kernel_signatures

_MOST_INSTANCES = 4  # of one template: a switch over every block size would be slow to compile


def template_names(files: Sequence[File]) -> tuple[str, ...]:
    """Such as "reduce<T, SIZE>"."""
    templates = (each for each in kernel_signatures(files) if each.template)
    return tuple(
        dict.fromkeys(each.instance([one.name or one.type for one in each.template]) for each in templates)
    )


def instantiations(files: Sequence[File], defines: Sequence[str]) -> dict[str, bool]:
    """Those that the file launches (True), or else float for each type where no number is needed (False)."""
    templates = [each for each in kernel_signatures(files) if each.template]
    launched = [site.kernel for site in cuda_launches(files, defines)] if templates else []
    instances: dict[str, bool] = {}
    for template in templates:
        own = [name for name in dict.fromkeys(launched) if name.startswith(template.instance([])[:-1])]
        instances |= dict.fromkeys(own[:_MOST_INSTANCES], True)
        needed = [each for each in template.template if not each.has_default]
        if not own and all(each.is_type for each in needed):
            instances[template.instance(["float"] * len(needed))] = False
    return instances
