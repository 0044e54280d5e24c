# `make deb` and `make archives` leave their files in $(DIST). Each is put together in $(STAGE) by
# the rules of install.mk.

DIST := $(BUILD)/dist
STAGE := $(BUILD)/stage

DEBS := deb-cli deb-agent deb-server deb-dashboard
SERVICE_agent := triga-agent
SERVICE_server := trigad
SERVICE_dashboard := triga-dashboard

ARCHITECTURES ?= amd64 arm64 armhf
TRIPLET_amd64 := x86_64-linux-gnu
TRIPLET_arm64 := aarch64-linux-gnu
TRIPLET_armhf := arm-linux-gnueabihf

# What makes a second make build for the architecture in $1.
cross = BUILD=$(BUILD)/$1 AR=$(TRIPLET_$1)-ar \
	CC="$(TRIPLET_$1)-gcc --sysroot=$(abspath $(BUILD)/sysroot/$1)"

.PHONY: deb archives $(DEBS) $(ARCHITECTURES:%=archive-%) test-debs test-archives test-install

deb:
	@packaging/install-packages.sh build deb
	@$(MAKE) $(JOBS) all
	@$(MAKE) --silent $(DEBS)

# The script that writes a service's files finds the programs from where it lies, and the units that
# it is made from are not wanted in the package.
$(DEBS): deb-%:
	rm -rf $(STAGE)/$@
	mkdir -p $(DIST)
	$(MAKE) install-$* $(if $(filter cli,$*),install-manual) DESTDIR=$(STAGE)/$@ PREFIX=/usr
	$(if $(SERVICE_$*),cp packaging/systemd/install-service.sh $(STAGE)/$@/usr/share/triga/systemd \
		&& DESTDIR=$(STAGE)/$@ $(STAGE)/$@/usr/share/triga/systemd/install-service.sh $(SERVICE_$*))
	rm -r $(STAGE)/$@/usr/share/triga/systemd
	find $(STAGE)/$@ -type d -empty -delete
	packaging/debian/build.sh triga-$* $(VERSION) $(STAGE)/$@ $(DIST)

archives:
	@packaging/install-packages.sh build archives
	@$(MAKE) $(JOBS) --silent $(ARCHITECTURES:%=archive-%)

$(BUILD)/sysroot/%.ready: packaging/debian-packages.txt packaging/archive/sysroot.sh
	rm -rf $(basename $@)
	packaging/archive/sysroot.sh $* $(basename $@)
	touch $@

$(ARCHITECTURES:%=archive-%): archive-%: $(BUILD)/sysroot/%.ready
	rm -rf $(STAGE)/$@
	mkdir -p $(DIST)
	$(MAKE) install-cli install-agent $(call cross,$*) DESTDIR=$(STAGE)/$@ PREFIX=/triga \
		SIMULATED_BOARDS=
	packaging/archive/pack.sh $(TRIPLET_$*) $(BUILD)/sysroot/$* $(STAGE)/$@/triga \
		$(DIST)/triga-$(VERSION)-$*.tar.gz
	echo "Made $(DIST)/triga-$(VERSION)-$*.tar.gz"

test-debs: deb
	@packaging/install-packages.sh machines
	@tests/packaging/debs.sh $(DIST)/triga-*_$(VERSION)_*.deb

test-archives: archives
	@packaging/install-packages.sh machines
	@$(MAKE) $(JOBS) all
	@TRIGA_BIN="$(abspath $(BIN))" tests/packaging/archives.sh \
		$(ARCHITECTURES:%=$(DIST)/triga-$(VERSION)-%.tar.gz)

test-install:
	@packaging/install-packages.sh build
	@tests/packaging/install.sh
