.PHONY: install

install: all
	install -D -m 755 $(BUILD)/ekstagd $(DESTDIR)$(PREFIX)/bin/ekstagd
