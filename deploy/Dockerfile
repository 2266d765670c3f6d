# From the top of the checkout: docker build -f deploy/Dockerfile -t cubisect .
FROM debian:12-slim AS build
COPY . /src
RUN /src/deploy/package.sh deb /out

FROM debian:12-slim
COPY --from=build /out /tmp/out
RUN apt-get update -qq \
 && apt-get install -y -qq --no-install-recommends /tmp/out/*.deb g++ python3-pip tini \
 && rm -rf /tmp/out /var/lib/apt/lists/*

# The NVIDIA container toolkit reads the last, and brings in the host's driver.
ENV CUBISECT_HOME=/var/lib/cubisect NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER cubisect
WORKDIR /var/lib/cubisect
VOLUME /var/lib/cubisect
EXPOSE 8350
HEALTHCHECK CMD ["python3", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8350); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["tini", "--", "cubisect"]
CMD ["serve", "--listen", "0.0.0.0:8350"]
