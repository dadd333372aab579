parameters {
  real<lower=-1, upper=1> r;
}
model {
  (r + 1) / 2 ~ beta(2, 5);
}
