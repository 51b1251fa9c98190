# The other tests here need Kubernetes, so only tests/kubernetes/run has them.
add_test(NAME Kubernetes.TheAclIsThatOfTheManual COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/acl_test.py)
set_tests_properties(Kubernetes.TheAclIsThatOfTheManual PROPERTIES LABELS kubernetes)
