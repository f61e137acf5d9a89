# RUN selects a rule, or one case of it: make RUN=patchlock/finalizer_added
RUN ?=
# ARGS goes to the differential test: make differential ARGS='-seed=2 -programs=200'
ARGS ?=
KUBERNETES = 1.34
ETCD = 3.4
SETUP_ENVTEST = sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3
# The go command passes over folders that start with a dot.
DOWNLOADS = $(CURDIR)/.assets
SERVERS = $(DOWNLOADS)/$(KUBERNETES)

.PHONY: test differential clean
.DEFAULT_GOAL = test

ifeq ($(KUBEBUILDER_ASSETS),)
override KUBEBUILDER_ASSETS = $(SERVERS)
test: | $(SERVERS)
endif

# The test builds ctrlvet itself, so Go's test cache would miss a change to a rule.
test:
	KUBEBUILDER_ASSETS="$(KUBEBUILDER_ASSETS)" go test -count=1 -timeout=30m $(if $(RUN),-v) -run='TestRule/$(RUN)' .

differential:
	go test -count=1 -timeout=30m -v ./differential $(ARGS)

# The link is made last, so an interrupted download is tried again.
$(SERVERS):
ifneq ($(shell command -v micromamba),)
	micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@-conda" kubernetes-server=$(KUBERNETES) etcd=$(ETCD)
	ln -sfn "$@-conda/bin" "$@"
else
	folder=$$(go run $(SETUP_ENVTEST) use $(KUBERNETES).x --bin-dir "$(DOWNLOADS)" --print path) && ln -sfn "$$folder" "$@"
endif

# setup-envtest leaves its folders read-only.
clean:
	if [ -d "$(DOWNLOADS)" ]; then chmod -R u+w "$(DOWNLOADS)" && rm -r "$(DOWNLOADS)"; fi
