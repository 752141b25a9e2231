# Production is staging and one more component. Open Graph to see the levels,
# or click `replicas` in the output to see each one that set it.
namespace: prod

resources:
  - ../staging

components:
  - ../../components/high-availability
