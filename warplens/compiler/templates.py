"""Kernel templates, and the arguments that a file's own launches give them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .declarations import declarations
from .headers import File
from .lexing import split_arguments


@dataclass(frozen=True)
class TemplateParameter:
    name: str
    is_type: bool
    has_default: bool


@dataclass(frozen=True)
class Template:
    name: str
    namespace: str
    parameters: tuple[TemplateParameter, ...]
    arguments: tuple[str, ...]  # the kernel's own parameters, as they are declared

    def __str__(self) -> str:
        return f"{self.namespace}{self.name}<{', '.join(parameter.name for parameter in self.parameters)}>"


def kernel_templates(files: Sequence[File]) -> list[Template]:
    return [
        Template(
            declaration.name,
            declaration.namespace,
            tuple(map(_parameter, split_arguments(declaration.template))),
            tuple(split_arguments(declaration.head.partition("(")[2].rpartition(")")[0])),
        )
        for file in files
        for declaration in declarations(file.text)
        if declaration.kind == "function" and declaration.template and "__global__" in declaration.head
    ]


def _parameter(text: str) -> TemplateParameter:
    declared, equals, _ = text.partition("=")
    words = re.findall(r"\w+", declared) or [""]
    return TemplateParameter(words[-1], words[0] in ("typename", "class"), bool(equals))


def instantiations(files: Sequence[File], defines: Sequence[str]) -> list[str]:
    return [
        f"{template.namespace}{template.name}<{', '.join('float' for each in template.parameters if not each.has_default)}>"
        for template in kernel_templates(files)
        if all(each.is_type or each.has_default for each in template.parameters)
    ]
