PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint lowest bench gpu gpu-packages

demo: $(VENV)/.installed
	$(BIN)/lewisgym run Color-v0 reinforce --seeds 16 --out runs/demo

OLDER_GYMNASIUMS := $(VENV)/gymnasium-1.2.2 $(VENV)/gymnasium-1.3.0

test: lint $(VENV)/.tianshou $(OLDER_GYMNASIUMS)
	$(BIN)/pytest -n 2 --dist worksteal
	for older in $(OLDER_GYMNASIUMS); do \
		PYTHONPATH=$$older $(BIN)/pytest -q tests/envs/test_libraries.py -k test_gymnasium || exit 1; \
	done

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests on the lower bounds of setup.cfg, in an environment of their own.
lowest:
	$(PYTHON) -m venv --clear $(VENV)/lowest
	sed -n 's/^  *\([^ #]*\)>=/\1==/p' setup.cfg > $(VENV)/lowest/bounds.txt
	$(VENV)/lowest/bin/pip install --quiet -c $(VENV)/lowest/bounds.txt -e ".[test]"
	$(VENV)/lowest/bin/pytest $(TESTS)

bench: $(VENV)/.installed-bench
	$(BIN)/python scripts/speed.py

# This installs nothing, and uses the torch that $(PYTHON) has, so it works offline.
DEVICE ?= cuda
gpu:
	@PYTHONPATH="$(CURDIR):$(CURDIR)/.gpu-packages$${PYTHONPATH:+:$$PYTHONPATH}" $(PYTHON) scripts/gpu.py --device $(DEVICE)

# What a machine that is set up for PyTorch usually lacks. All are pure Python, so any machine can fetch them for it.
gpu-packages:
	rm -rf .gpu-packages
	$(PYTHON) -m pip install --quiet --no-deps --no-compile -c constraints.txt --target .gpu-packages \
		array-api-compat beautifulsoup4 et-xmlfile farama-notifications gymnasium openpyxl pettingzoo platformdirs \
		pooch soupsieve stable-baselines3

$(VENV)/.installed: setup.cfg constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

# Tianshou asks for pandas 2, which its recipe does not need. The rest of what it imports is in the test extra.
$(VENV)/.tianshou: $(VENV)/.installed-test
	$(BIN)/pip install --quiet -c constraints.txt --no-deps tianshou
	touch $@

$(VENV)/gymnasium-%: | $(VENV)/.installed
	$(BIN)/pip install --quiet --no-deps --target $@ gymnasium==$*

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@
