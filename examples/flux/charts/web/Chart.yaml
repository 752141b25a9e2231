apiVersion: v2
name: web
description: A web server with a host name and a database password
version: 0.1.0
