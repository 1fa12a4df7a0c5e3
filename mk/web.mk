# The web app, and the npm packages of it and of the tests.

WEB := $(if $(wildcard web/package.json),build/web/index.html)
# The linters write the types afresh. Building for that would take the app from under a running Covey.
WEB_SOURCES := $(filter-out %/schema.d.ts,$(call files,web/src web/public web/worker,%)) \
    $(wildcard web/*.html web/*.json web/*.ts web/*.js)

%/node_modules/.package-lock.json: %/package-lock.json
	@echo "  npm   $*"
	@cd $* && npm ci --include=dev --no-audit --no-fund --no-progress --loglevel=error
	@touch $@

# nginx sends the .gz beside a file, so nothing is compressed for each request.
build/web/index.html: $(WEB_SOURCES) web/node_modules/.package-lock.json build/openapi.json
	@echo "  web   $(@D)"
	@cd web && npm run --silent build -- --logLevel warn
	@find $(@D) -regextype egrep -regex '.*\.(html|js|css|svg|json)' \
	    -exec gzip --best --no-name --keep --force {} +
	@chmod -R a+rX $(@D)
