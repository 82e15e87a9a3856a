name: daskbio

x-member: &member
  image: daskbio
  pull_policy: never
  init: true
  user: ${DASKBIO_USER:?set DASKBIO_USER to the output of id -u}
  environment:
    HOME: /tmp
  volumes:
    - ${DASKBIO_TLS:-~/.daskbio-tls}:/tls:ro
    - ${DASKBIO_DATA:?set DASKBIO_DATA to the folder of your inputs}:/data
    - cache:/cache

services:
  scheduler:
    <<: *member
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    command: [tls.sh, scheduler, scheduler]

  worker:
    <<: *member
    command: [sh, -c, 'exec tls.sh worker tls://scheduler:8786 "$$(hostname -i)"']
    depends_on: [scheduler]
    deploy:
      replicas: 2

  daskbio:
    <<: *member
    profiles: [client]
    entrypoint: [tls.sh, run, daskbio]
    command: [--help]
    depends_on: [worker]

# No port is published, and the network has no route out.
networks:
  default:
    internal: true

volumes:
  cache:
