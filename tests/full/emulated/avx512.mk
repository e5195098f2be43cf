# After the Makefile: programs in OUT whose AVX2 kernels are replaced by emulated AVX-512 ones.
$(OUT)/avx512.o: src/kernels/avx512/avx512.c
	$(COMPILE) -O1 -g0 -Wno-psabi -isystem tests/full/emulated -Dkernels_avx512=kernels_avx2 -c -o $@ $<

$(OUT)/cnet: $(BUILD)/src/cli/main.o $(OUT)/avx512.o $(BUILD)/objects.a
	$(LINK) -o $@ $^ $(LIBS)

$(UNIT_TESTS:$(BUILD)/tests/unit/%=$(OUT)/%): $(OUT)/%: $(BUILD)/tests/unit/%.o $(UNIT_SUPPORT) \
		$(OUT)/avx512.o $(BUILD)/objects.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS) -lcmocka
