apiVersion: v2
name: wiki
description: A web application with a database password
version: 1.0.0
appVersion: 2.5.0
