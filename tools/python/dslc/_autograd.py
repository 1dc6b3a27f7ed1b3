"""Joins an operator with its backward kernel, by the names of their parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

from dslc import _core
from dslc._schema import Role, Schema, is_memory, is_writable
from dslc._torch_launch import Launcher

_GRADIENT = "grad_"


class Names:
    """What each of a backward kernel's parameters means: a name of the forward kernel, or its gradient."""

    def __init__(self, forward: Launcher, backward: _core.Kernel, renamed: Mapping[str, str]) -> None:
        schema = forward.schema
        self.inputs = [one.name for one in schema.arguments if one.is_tensor]
        self.outputs = [schema.parameters[position].name for position in schema.outputs]
        self.generics = {
            *schema.inferred,
            *(one.name for one in schema.arguments if one.role == Role.GENERIC),
        }
        self.values = [one.name for one in schema.parameters if not is_memory(one)]
        self.kernel = backward.name
        self.__renamed = renamed
        self.__forward = {one.name for one in schema.parameters}
        known = [one.declared.name for one in backward._patterns]
        if unknown := [name for name in renamed if name not in known]:
            raise ValueError(
                f"kernel '{self.kernel}' has no parameter {unknown[0]!r}; it has {', '.join(known)}"
            )

    def meaning(self, name: str) -> str | tuple[str]:
        """A name in a tuple stands for its gradient."""
        name = self.__renamed.get(name, name)
        for prefix in (_GRADIENT, "d"):
            rest = name.removeprefix(prefix)
            if name not in self.__forward and rest in (*self.inputs, *self.outputs):
                return (rest,)
        return name

    def allocated(self, backward: _core.Kernel) -> tuple[list[str], list[str]]:
        """The outputs and the scratch arrays of a backward kernel."""
        outputs, scratch, unmatched = [], [], []
        for parameter in filter(is_writable, (one.declared for one in backward._patterns)):
            meaning = self.meaning(parameter.name)
            if isinstance(meaning, tuple) and meaning[0] in self.inputs:
                outputs.append(parameter.name)
            elif isinstance(meaning, tuple) or meaning in (*self.inputs, *self.outputs):
                raise ValueError(
                    f"the backward kernel '{self.kernel}' may write '{parameter.name}', which it must "
                    "only read; make it const, or say with backward_names which gradient it is"
                )
            elif parameter.is_zeroed:
                scratch.append(parameter.name)
            else:  # Taken for scratch, a misnamed input would be read as zeros.
                unmatched.append(parameter.name)
        if not outputs:
            raise ValueError(
                f"the backward kernel '{self.kernel}' writes no gradient: it has no array named "
                f"{' or '.join(_GRADIENT + name for name in self.inputs) or 'for an input'}"
            )
        if unmatched:
            choices = [*self.inputs, *self.outputs]
            choices += [_GRADIENT + name for name in choices]
            raise ValueError(
                f"'{unmatched[0]}' of the backward kernel '{self.kernel}' is none of {', '.join(choices)}; "
                "say with backward_names which it is, or declare it 'zeroed' if it is scratch"
            )
        return outputs, scratch

    def check(self, backward: Schema) -> None:
        tensors: list[str | tuple[str]] = [*self.inputs, *self.outputs, *((name,) for name in self.outputs)]
        for one in backward.arguments:
            if one.role == Role.MUTATED:
                raise ValueError(f"the backward operator mutates '{one.name}'; make that one of its outputs")
            numbers = sorted(self.generics) if one.role == Role.GENERIC else self.values
            known: Sequence[str | tuple[str]] = tensors if one.is_tensor else numbers
            if self.meaning(one.name) not in known and not one.is_optional:
                choices = ", ".join(
                    _GRADIENT + name[0] if isinstance(name, tuple) else name for name in known
                )
                raise ValueError(
                    f"the forward kernel has nothing for '{one.name}' of the backward kernel "
                    f"'{self.kernel}'; of that kind it has {choices or 'none'}"
                )
        if not any(isinstance(self.meaning(one.name), tuple) for one in backward.arguments if one.is_tensor):
            raise ValueError(
                f"the backward kernel '{self.kernel}' reads no gradient, such as {_GRADIENT}{self.outputs[0]}"
            )


def inherit(forward: _core.Kernel, backward: _core.Kernel) -> _core.Kernel:
    """Gives the backward kernel what the forward one has been given, where it has the same names open."""
    given = {one.name: one.argument for one in forward._generics if one.argument}
    generics = {one.name: one.argument for one in backward._generics}
    arguments = {name: given[name] for name in generics if name in given and not generics[name]}
    if forward._binding.root is backward._binding.root:
        taken = {*generics, *backward._binding.constants}
        arguments |= {name: text for name, text in forward._binding.constants.items() if name not in taken}
    return backward.with_(**arguments)


def refuse_tracked_mutation(operator: Any, name: str, schema: Schema) -> None:
    """Autograd would go on as if the tensor had not changed."""

    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        for one, value in zip(schema.arguments, inputs, strict=True):
            if one.role == Role.MUTATED and value is not None and value.requires_grad:
                raise RuntimeError(
                    f"{name} has mutated '{one.name}', which requires grad, and autograd can't follow that; "
                    "make it const or an output, or call the operator under torch.no_grad()"
                )

    # Only this hook learns that autograd is recording, and register_autograd takes no operator that mutates.
    operator._setup_context_fn = setup_context


def register(
    operator: Any, forward: Launcher, backward_operator: Any, backward: Schema, names: Names
) -> None:
    schema = forward.schema
    wanted = [names.meaning(one.name) if one.role != Role.GENERIC else one.name for one in backward.arguments]
    saved = [name for name in (*names.inputs, *names.outputs) if name in wanted]
    made = [names.meaning(backward.parameters[position].name) for position in backward.outputs]

    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        plan = forward.plan(inputs)
        known: dict[Any, Any] = dict(plan.generics)
        known |= {schema.parameters[position].name: value for position, value in plan.values.items()}
        known |= {
            one.name: value for one, value in zip(schema.arguments, inputs, strict=True) if value is not None
        }
        known |= zip(names.outputs, output if isinstance(output, tuple | list) else [output], strict=True)
        ctx.save_for_backward(*(known.get(name) for name in saved))
        ctx.mark_non_differentiable(*(known[name] for name in names.outputs if (name,) not in wanted))
        ctx.shapes = {name: known[name].shape for name in names.inputs if name in known}
        ctx.values = {name: known.get(name) for name in wanted if isinstance(name, str) and name not in saved}

    def differentiate(ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        if forward.is_replaced:  # Its backward operator's name may now run another kernel.
            raise RuntimeError(
                f"the operator of kernel '{forward.kernel.name}' was defined again after this forward pass; "
                "run the forward pass again"
            )
        known: dict[object, Any] = {**ctx.values, **dict(zip(saved, ctx.saved_tensors, strict=True))}
        known |= {(name,): gradient for name, gradient in zip(names.outputs, gradients, strict=True)}
        results = backward_operator(*map(known.get, wanted))
        found = dict(zip(made, results if isinstance(results, tuple | list) else [results], strict=True))
        answers = []
        for one, is_needed in zip(schema.arguments, ctx.needs_input_grad, strict=False):
            # Autograd would take a missing gradient for zeros.
            if is_needed and (one.name,) not in found:
                raise RuntimeError(
                    f"'{one.name}' requires grad, but the backward kernel '{names.kernel}' "
                    f"has no {_GRADIENT}{one.name}; detach the tensor if it needs none"
                )
            answers.append(found[one.name,].reshape(ctx.shapes[one.name]) if is_needed else None)
        return tuple(answers)

    operator.register_autograd(differentiate, setup_context=setup_context)
