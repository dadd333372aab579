parameters {
  real raw;
}
transformed parameters {
  real m = 3 - 2 * raw;
}
model {
  m ~ gumbel(0, 1);
}
