import pytest

START = "from types import MethodType\ndef fast(self): pass\ndef adapt(net, kind):\n    "


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("net.forward = MethodType(fast, net)", "?net.forward instance"),
        ("net.head.score = fast.__get__(net.head)", "?net.head.score instance"),
        ("net.generate = fast", "?net.generate instance"),
        ("net.router.__class__ = Sharded", "?net.router.__class__ instance"),
        ("type(net).forward = fast", "?type(net).forward"),
        ("net.__class__.spin = fast", "?net.__class__.spin"),
        ("sys.modules[net.__module__].spin = fast", "?sys.modules[net.__module__].spin"),
        ("m = importlib.import_module(f'transformers.models.{kind}'); m.spin = fast", "?m.spin"),
    ],
)
def test_an_owner_known_only_at_run_time_stays_unresolved(found, code, expected):
    assert found(START + code) == [f"5 {expected}"]


@pytest.mark.parametrize(
    "code",
    [
        "net.config.use_cache = False",
        "net.on_done = fast",
        "net.weight.data = net.weight.data.half()",
        "type(net).__name__ = kind",
        "importlib.import_module(f'acme.{kind}').limit = 3",
    ],
)
def test_plain_state_is_left_out(found, code):
    assert found(START + code) == []


def test_the_attribute_is_kept_where_there_is_no_target(scan):
    (patch,) = scan(START + "net.forward = MethodType(fast, net)").patches
    assert (patch.target, patch.attribute, patch.replacement) == (None, "forward", "fast")


def test_a_library_reached_through_an_unknown_module_is_that_library(found):
    code = """
    def fix(net):
        sys.modules[type(net).__module__].torch.cat = safe_cat
    """
    assert found(code) == ["3 torch.cat"]


def test_a_logger_and_an_empty_slot_are_no_patches(found):
    code = """
    from types import MethodType
    def fix(logger, ring):
        def attend(): ...
        logger.once = MethodType(attend, logger)
        if ring.local is None:
            ring.local = attend
    """
    assert found(code) == []


def test_a_file_that_names_no_library_patches_only_a_model_s_methods(scan_files):
    code = """
    from types import MethodType
    def fix(thing):
        thing.close = MethodType(quiet, thing)
        thing.forward = MethodType(quick, thing)
    """
    assert [each.attribute for each in scan_files({"a.py": code}).patches] == ["forward"]
    assert len(scan_files({"a.py": "    import torch" + code}).patches) == 2


def test_a_model_library_s_own_objects_are_no_patches(scan_files):
    code = "def fix(unet, model):\n    unet.forward = quick\n    model.forward = quick"
    assert [each.written for each in scan_files({"diffusers/__init__.py": code}).patches] == ["model.forward"]


def test_code_put_on_something_named_like_a_class_is_process_wide(found):
    code = "net.RemoteCache.get_sizes = fast; net.RemoteCache.size = 3; net.CACHE.get_sizes = fast"
    assert found(START + code) == ["5 ?net.RemoteCache.get_sizes"]


def test_a_capitalised_name_in_a_file_that_names_no_library_is_left_out(scan_files):
    code = "def check(result): ...\ndef bind(dll):\n    dll.OpenStore.errcheck = check"
    assert not scan_files({"a.py": code}).patches


@pytest.mark.parametrize(
    ("ending", "use", "expected"),
    [
        ("return cls", "", []),
        ("return cls", "experimental('x')(LlamaMLP)", ["5 L.LlamaMLP.__init__"]),
        ("return None", "", ["5 ?cls.__init__"]),
    ],
)
def test_a_class_decorator_patches_only_an_upstream_class_that_it_is_given(found, ending, use, expected):
    code = f"""
        def experimental(name):
            def decorate(cls):
                def warning_init(self): ...
                cls.__init__ = warning_init
                {ending}
            return decorate
        {use}
    """
    assert found(code) == expected


@pytest.mark.parametrize(
    "code",
    [
        "class Quick: pass\ndef fix(settings):\n    settings.__class__ = Quick",
        "def fix(config):\n    config.__class__.model_type = 'mine'",
        """
        import types
        class Engine:
            def pick_length(self): pass
        def quick(self): pass
        def fix(engine):
            engine.pick_length = types.MethodType(quick, engine)
        """,
    ],
)
def test_the_projects_own_objects_are_left_out(found, code):
    assert found(code) == []


def test_models_of_other_frameworks_are_left_out(scan_files):
    code = "import mlx.nn\ndef fast(self): pass\ndef fix(model):\n    type(model).__call__ = fast"
    assert scan_files({"acme/fix.py": code}).patches == ()
    assert len(scan_files({"acme/fix.py": code.replace("mlx.nn", "torch")}).patches) == 1
