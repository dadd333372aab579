parameters {
  unit_vector[3] direction;
}
model {
}
