import pytest

TABLE = "kernels.register_kernel_mapping"


@pytest.mark.parametrize(
    "module", ["kernels", "transformers.integrations", "transformers.integrations.hub_kernels"]
)
def test_marking_a_class_patches_its_forward(found, module):
    code = f"from {module} import replace_kernel_forward_from_hub as mark\nmark(LlamaMLP, 'SwiGLU')"
    assert found(code) == ["3 L.LlamaMLP.forward"]


def test_a_class_is_followed_through_a_helper_and_a_loop(found):
    code = """
    import kernels
    def mark(kind):
        kernels.replace_kernel_forward_from_hub(cls=kind, layer_name="Fast")
    def apply():
        for kind in (LlamaMLP, LlamaModel):
            mark(kind)
    """
    assert [row.split()[1] for row in found(code)] == ["L.LlamaMLP.forward", "L.LlamaModel.forward"]


def test_marking_the_projects_own_class_is_no_patch(found):
    code = "import kernels\nclass Mine: ...\nkernels.replace_kernel_forward_from_hub(Mine, 'SwiGLU')"
    assert found(code) == []


@pytest.mark.parametrize("module", ["kernels", "transformers.integrations.hub_kernels"])
def test_each_mapped_layer_is_an_item_of_the_registry(found, module):
    code = f"""
    from {module} import register_kernel_mapping
    def apply():
        register_kernel_mapping({{
            "RMSNorm": {{"cuda": norm}},
            "SwiGLU": {{"cuda": mlp}},
        }})
    """
    assert found(code) == [f"5 {TABLE}[RMSNorm]", f"6 {TABLE}[SwiGLU]"]


def test_a_mapping_that_is_built_elsewhere_has_no_key(found):
    assert found("import kernels\nkernels.register_kernel_mapping(build())") == [f"3 {TABLE}[*]"]


def test_a_mapping_for_one_block_is_temporary(scan):
    (patch,) = scan("import kernels\nwith kernels.use_kernel_mapping({'RMSNorm': fast}): run()").patches
    assert (patch.target, patch.temporary) == (f"{TABLE}[RMSNorm]", True)


def test_another_function_of_that_name_is_no_patch(found):
    assert found("from other import register_kernel_mapping\nregister_kernel_mapping({'RMSNorm': a})") == []
